"""Z-net (Zhang et al.): a block doubles its maps by joining those from before and after its change of scale."""

import keras
from keras import layers, ops

from prostaflow.learning.engine import Tensor
from prostaflow.learning.networks.keras_layers import convolution, head
from prostaflow.learning.settings import Network


def central_half(features: Tensor) -> Tensor:
    side = ops.shape(features)[1]
    window = slice(side // 4, side // 4 + side // 2)
    return features[:, window, window]


def _encoder_block(features: Tensor, width: int, bridge: str) -> tuple[Tensor, Tensor]:
    """The block's output, and its maps from before the pooling."""
    fine = convolution(convolution(features, width), width)
    pooled = layers.MaxPooling2D()(fine)
    carried = pooled if bridge == "pool" else layers.Lambda(central_half, output_shape=(None, None, width))(fine)
    return layers.Concatenate()([carried, convolution(pooled, width)]), fine


def _decoder_block(features: Tensor, skip: Tensor) -> Tensor:
    width = skip.shape[-1]
    enlarged = layers.UpSampling2D()(convolution(convolution(features, width), width))
    return layers.Concatenate()([enlarged, convolution(layers.Concatenate()([enlarged, skip]), width)])


def build(network: Network, channels: int) -> keras.Model:
    inputs = keras.Input((None, None, channels))
    features, skips = inputs, []
    for level in range(network.depth):
        features, skip = _encoder_block(features, network.width * 2**level, network.bridge)
        skips.append(skip)
    for skip in reversed(skips):
        features = _decoder_block(features, skip)
    return keras.Model(inputs, head(features, network.outputs))
