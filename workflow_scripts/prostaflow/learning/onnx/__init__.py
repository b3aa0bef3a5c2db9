"""Trained networks as ONNX graphs, which run with no framework."""
