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
        kind, momentum, decay = self._training.optimiser, self._training.momentum, self._training.weight_decay
        index = self._get_variable_index(variable)
        # Each pass over the weights counts, so scalars are folded together first.
        if decay and kind == "adamw":
            self.assign(variable, ops.multiply(variable, 1 - learning_rate * decay))
        elif decay:
            gradient = gradient + ops.multiply(variable, decay)
        first = ops.multiply(self._first[index], momentum) + (gradient if kind == "sgd" else gradient * (1 - momentum))
        self.assign(self._first[index], first)
        if kind == "sgd":
            self.assign_sub(variable, ops.multiply(first, learning_rate))
            return
        second = ops.multiply(self._second[index], _BETA_2) + ops.square(gradient) * (1 - _BETA_2)
        self.assign(self._second[index], second)
        step = ops.cast(self.iterations + 1, "float32")
        correction = ops.sqrt(1 - ops.power(_BETA_2, step))
        rate = ops.multiply(learning_rate, correction / (1 - ops.power(momentum, step)))
        self.assign_sub(variable, first / (ops.sqrt(second) + _EPSILON * correction) * rate)
