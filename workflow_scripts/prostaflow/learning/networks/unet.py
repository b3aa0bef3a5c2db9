"""The U-Net of Ronneberger et al., padded so that the output has the input's size."""

import keras
from keras import layers

from prostaflow.learning.engine import Tensor
from prostaflow.learning.networks.keras_layers import convolution, head
from prostaflow.learning.settings import Network


def build(network: Network, channels: int) -> keras.Model:
    def two_convolutions(features: Tensor, width: int) -> Tensor:
        return convolution(convolution(features, width, network.batch_norm), width, network.batch_norm)

    inputs = keras.Input((None, None, channels))
    features, skips = inputs, []
    for level in range(network.depth):
        skips.append(two_convolutions(features, network.width * 2**level))
        features = layers.MaxPooling2D()(skips[-1])
    features = two_convolutions(features, network.width * 2**network.depth)
    for skip in reversed(skips):
        enlarged = layers.Conv2DTranspose(skip.shape[-1], 2, strides=2)(features)
        features = two_convolutions(layers.Concatenate()([skip, enlarged]), skip.shape[-1])
    return keras.Model(inputs, head(features, network.outputs))
