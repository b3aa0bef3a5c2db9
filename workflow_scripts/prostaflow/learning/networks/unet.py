"""The U-Net of Ronneberger et al., padded so that the output has the input's size."""

import keras
from keras import layers

from prostaflow.learning.engine import Tensor
from prostaflow.learning.settings import Network


def _two_convolutions(features: Tensor, width: int) -> Tensor:
    for _ in range(2):
        features = layers.Conv2D(width, 3, padding="same", activation="relu", kernel_initializer="he_normal")(features)
    return features


def build(network: Network, channels: int) -> keras.Model:
    inputs = keras.Input((None, None, channels))
    features, skips = inputs, []
    for level in range(network.depth - 1):
        skips.append(_two_convolutions(features, network.width * 2**level))
        features = layers.MaxPooling2D()(skips[-1])
    features = _two_convolutions(features, network.width * 2 ** (network.depth - 1))
    for skip in reversed(skips):
        enlarged = layers.Conv2DTranspose(skip.shape[-1], 2, strides=2)(features)
        features = _two_convolutions(layers.Concatenate()([skip, enlarged]), skip.shape[-1])
    return keras.Model(inputs, layers.Conv2D(1, 1, dtype="float32")(features))
