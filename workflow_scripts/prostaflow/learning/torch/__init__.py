"""Training and inference in PyTorch."""
