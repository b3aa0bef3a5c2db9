"""SGD, Adam and AdamW for Keras with PyTorch's formulas, so that a setting means the same in both.

Keras's own differ: its weight decay is always decoupled, its momentum folds in the learning rate, and its Adam adds
epsilon before the bias correction.
"""

from importlib import import_module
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

    def _backend_update_step(self, gradients: list[Tensor], variables: list[Any], learning_rate: Tensor) -> None:
        """All weights at once, so that what they share is computed once."""
        kind, momentum, decay = self._training.optimiser, self._training.momentum, self._training.weight_decay
        rate, step = ops.convert_to_tensor(learning_rate), ops.cast(self.iterations + 1, "float32")
        kept, correction = 1 - rate * decay, ops.sqrt(1 - ops.power(_BETA_2, step))
        adam_rate, epsilon = rate * correction / (1 - ops.power(momentum, step)), _EPSILON * correction
        sgd, adam = (_fused_sgd, _fused_adam) if keras.backend.backend() == "tensorflow" else (_sgd, _adam)
        for gradient, weight in zip(gradients, variables, strict=True):
            index = self._get_variable_index(weight)
            if decay and kind == "adamw":
                weight.assign(weight * kept)
            elif decay:
                gradient = gradient + weight * decay
            if kind == "sgd":
                sgd(weight, self._first[index], gradient, rate, momentum)
            else:
                adam(weight, self._first[index], self._second[index], gradient, adam_rate, momentum, epsilon)


def _sgd(weight: Any, first: Any, gradient: Tensor, rate: Tensor, momentum: float) -> None:
    first.assign(first * momentum + gradient)
    weight.assign_sub(first * rate)


def _adam(weight: Any, first: Any, second: Any, gradient: Tensor, rate: Tensor, beta: float, epsilon: Tensor) -> None:
    """`rate` and `epsilon` hold the bias correction."""
    first.assign(first * beta + gradient * (1 - beta))
    second.assign(second * _BETA_2 + ops.square(gradient) * (1 - _BETA_2))
    weight.assign_sub(first / (ops.sqrt(second) + epsilon) * rate)


def _fused_sgd(weight: Any, first: Any, gradient: Tensor, rate: Tensor, momentum: float) -> None:
    """Without XLA, TensorFlow launches a kernel for each term above. It has one for the whole update."""
    apply = import_module("tensorflow").raw_ops.ResourceApplyMomentum  # by name, to stay out of others' keys
    apply(var=weight.handle, accum=first.handle, lr=rate, grad=gradient, momentum=momentum)


def _fused_adam(
    weight: Any, first: Any, second: Any, gradient: Tensor, rate: Tensor, beta: float, epsilon: Tensor
) -> None:
    apply = import_module("tensorflow").raw_ops.ResourceApplyAdam
    state = {"var": weight.handle, "m": first.handle, "v": second.handle}
    # Powers of zero turn off its own bias correction.
    apply(**state, beta1_power=0.0, beta2_power=0.0, lr=rate, beta1=beta, beta2=_BETA_2, epsilon=epsilon, grad=gradient)
