"""Layers that several Keras networks use."""

from keras import layers

from prostaflow.learning.engine import Tensor


def convolution(features: Tensor, width: int, batch_norm: bool = True) -> Tensor:
    features = layers.Conv2D(width, 3, padding="same", use_bias=not batch_norm, kernel_initializer="he_normal")(
        features
    )
    if batch_norm:
        # PyTorch's constants. With Keras's own momentum, a short training ends before the statistics settle.
        features = layers.BatchNormalization(momentum=0.9, epsilon=1e-5)(features)
    return layers.ReLU()(features)


def head(features: Tensor) -> Tensor:
    return layers.Conv2D(1, 1, dtype="float32")(features)
