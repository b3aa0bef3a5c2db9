"""Training steps on JAX. Keras's own reads the loss and assigns every variable each time, so the device would wait."""

from importlib import import_module

import keras
from keras import ops

from prostaflow.learning.engine import Tensor

_State = tuple[list[Tensor], list[Tensor], list[Tensor]]


class JaxSteps:
    """Holds the values of a compiled model's variables from a step until `hand_back`."""

    def __init__(self, model: keras.Model) -> None:
        self._model, self._jax = model, import_module("jax")  # by name, to stay out of the other backends' keys
        self._variables = model.trainable_variables, model.non_trainable_variables, model.optimizer.variables
        self._values: _State | None = None
        self._compiled = self._jax.jit(self._updated, donate_argnums=0)

    def __call__(self, inputs: Tensor, target: Tensor, learning_rate: Tensor) -> Tensor:
        values = self._values or tuple([variable.value for variable in group] for group in self._variables)
        self._values, loss = self._compiled(values, inputs, target, learning_rate)
        return loss

    def hand_back(self) -> None:
        if self._values:
            for variables, values in zip(self._variables, self._values, strict=True):
                for variable, value in zip(variables, values, strict=True):
                    variable.assign(value)
        self._values = None

    def _updated(self, values: _State, inputs: Tensor, target: Tensor, learning_rate: Tensor) -> tuple[_State, Tensor]:
        model, (weights, statistics, moments) = self._model, values

        def loss_of(weights: list[Tensor]) -> tuple[Tensor, list[Tensor]]:
            logits, moved, losses = model.stateless_call(weights, statistics, inputs, training=True, return_losses=True)
            return sum(losses, model.loss(target, ops.cast(logits, "float32"))), moved

        (loss, moved), gradients = self._jax.value_and_grad(loss_of, has_aux=True)(weights)
        moments = [
            learning_rate if variable is model.optimizer.learning_rate else value
            for variable, value in zip(model.optimizer.variables, moments, strict=True)
        ]
        weights, moments = model.optimizer.stateless_apply(moments, gradients, weights)
        return (weights, moved, moments), loss
