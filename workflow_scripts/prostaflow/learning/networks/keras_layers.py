"""Layers that several Keras networks use."""

from importlib import import_module

import keras
from keras import layers, ops

from prostaflow.learning.engine import Tensor

# With channels that are no multiple of this, the kernel is many times slower on a CPU.
_KERNEL_CHANNELS = 16


class BatchNormalisation(layers.BatchNormalization):  # type: ignore[misc]
    """The same layer. Without XLA, TensorFlow runs Keras's formula in some twenty passes, and its own kernel in few."""

    def call(self, inputs: Tensor, training: bool | None = None) -> Tensor:
        if not training or keras.backend.backend() != "tensorflow" or inputs.shape[-1] % _KERNEL_CHANNELS:
            return super().call(inputs, training=training)
        fused = import_module("tensorflow").compat.v1.nn.fused_batch_norm  # by name, to stay out of others' keys
        outputs, mean, variance = fused(inputs, self.gamma.value, self.beta.value, epsilon=self.epsilon)
        count = ops.cast(ops.size(inputs) // inputs.shape[-1], "float32")
        # The kernel gives a sample's variance, and Keras keeps a population's.
        for moving, now in ((self.moving_mean, mean), (self.moving_variance, variance * (count - 1) / count)):
            moving.assign(moving * self.momentum + now * (1 - self.momentum))
        return outputs


def convolution(features: Tensor, width: int, batch_norm: bool = True) -> Tensor:
    features = layers.Conv2D(width, 3, padding="same", use_bias=not batch_norm, kernel_initializer="he_normal")(
        features
    )
    if batch_norm:
        # PyTorch's constants. With Keras's own momentum, a short training ends before the statistics settle.
        features = BatchNormalisation(momentum=0.9, epsilon=1e-5)(features)
    return layers.ReLU()(features)


def head(features: Tensor, outputs: int) -> Tensor:
    return layers.Identity(dtype="float32")(layers.Conv2D(outputs, 1)(features))
