"""SGD, Adam and AdamW for Keras with PyTorch's formulas, so that a setting means the same in both.

Keras's own differ: its weight decay is always decoupled, its momentum folds in the learning rate, and its Adam adds
epsilon before the bias correction.
"""

from typing import Any

import keras
from keras import ops

from prostaflow.learning.engine import Tensor
from prostaflow.learning.settings import Training

_BETA_2 = 0.999
_EPSILON = 1e-8


class TorchLikeOptimiser(keras.optimizers.Optimizer):  # type: ignore[misc]
    def __init__(self, training: Training) -> None:
        super().__init__(learning_rate=training.learning_rate)
        self._training = training

    def build(self, variables: list[Any]) -> None:
        super().build(variables)
        self._first = [self.add_variable_from_reference(variable, "first") for variable in variables]
        if self._training.optimiser != "sgd":
            self._second = [self.add_variable_from_reference(variable, "second") for variable in variables]

    def update_step(self, gradient: Tensor, variable: Any, learning_rate: Tensor) -> None:
        kind, momentum = self._training.optimiser, self._training.momentum
        index = self._get_variable_index(variable)
        decay = ops.multiply(variable, self._training.weight_decay)
        if kind != "adamw":
            gradient = gradient + decay
        first = ops.multiply(self._first[index], momentum) + gradient * (1.0 if kind == "sgd" else 1 - momentum)
        self.assign(self._first[index], first)
        change = first
        if kind != "sgd":
            second = ops.multiply(self._second[index], _BETA_2) + ops.square(gradient) * (1 - _BETA_2)
            self.assign(self._second[index], second)
            step = ops.cast(self.iterations + 1, "float32")
            scale = ops.sqrt(second / (1 - ops.power(_BETA_2, step))) + _EPSILON
            change = first / (1 - ops.power(momentum, step)) / scale
        self.assign_sub(variable, ops.multiply(learning_rate, change + decay if kind == "adamw" else change))
