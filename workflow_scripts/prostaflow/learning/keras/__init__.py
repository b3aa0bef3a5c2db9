"""Training and inference in Keras, on any of its backends."""
