"""The Keras engine, in backend-neutral calls."""

from collections.abc import Callable, Mapping
from importlib import import_module
from typing import Any, SupportsFloat

import keras
import numpy as np
from keras import ops

from prostaflow.learning.devices import Device
from prostaflow.learning.engine import ArrayOps, Tensor
from prostaflow.learning.keras.jax_steps import JaxSteps
from prostaflow.learning.keras.optimiser import TorchLikeOptimiser
from prostaflow.learning.loss import activated, loss_function
from prostaflow.learning.models import Blueprint
from prostaflow.learning.settings import Training

_IS_TENSORFLOW, _IS_JAX = (keras.backend.backend() == name for name in ("tensorflow", "jax"))
# TensorFlow does int32 arithmetic on the host, even on a GPU. JAX has no int64.
_INDEX_TYPE = "int64" if _IS_TENSORFLOW else "int32"


def _compiled[Function: Callable[..., Any]](function: Function) -> Function:
    """The backends are imported by name, to stay out of one another's keys."""
    if _IS_TENSORFLOW:
        function = import_module("tensorflow").function(function, autograph=False)
    elif _IS_JAX:
        function = import_module("jax").jit(function)
    return function


_OPS = ArrayOps(
    from_numpy=ops.convert_to_tensor,
    compiled=_compiled,
    index_type=_INDEX_TYPE,
    to_float=lambda tensor: ops.cast(tensor, "float32"),
    to_index=lambda tensor: ops.cast(tensor, _INDEX_TYPE),
    take_rows=lambda rows, index: ops.take(rows, index, axis=0),
    reshape=ops.reshape,
    transpose=ops.transpose,
    clip=ops.clip,
    exp=ops.exp,
    sin=ops.sin,
    softplus=ops.softplus,
    sigmoid=ops.sigmoid,
    sum=ops.sum,
)


class KerasEngine:
    def __init__(self, blueprint: Blueprint, device: Device, channels: int, seed: int) -> None:
        self.ops, self.device, self._blueprint, network = _OPS, device, blueprint, blueprint.network
        # A user's keras.json must not change a result.
        keras.config.set_image_data_format("channels_last")
        keras.config.set_floatx("float32")
        keras.config.set_dtype_policy("mixed_bfloat16" if self.device.precision == "bfloat16" else "float32")
        keras.utils.set_random_seed(seed)
        self.model = blueprint.load_architecture().build(network, channels)
        if not self.model.built:  # a subclass or a Sequential makes its weights at its first call
            self.model(ops.zeros((1, 2**network.depth, 2**network.depth, channels)))
        # JAX always compiles. On TensorFlow, XLA halves the speed of a CPU.
        self.model.jit_compile = _IS_JAX
        self._jax_steps: JaxSteps | None = None

    def start_training(self, training: Training) -> None:
        loss = loss_function(_OPS, self._blueprint, training, axes=(0, 1, 2, 3))
        self.model.compile(
            optimizer=TorchLikeOptimiser(training),
            loss=lambda target, logits: loss(logits, target),
            jit_compile=_IS_JAX,
        )
        self.model.optimizer.build(self.model.trainable_variables)
        self._update: Callable[[Tensor, Tensor, Tensor], SupportsFloat] = self._update_through_keras
        if _IS_JAX:
            self._update = self._jax_steps = JaxSteps(self.model)
        if _IS_TENSORFLOW:
            self._update = _compiled(self._update_on_tensorflow)

    def step(self, inputs: Tensor, target: Tensor, learning_rate: float) -> SupportsFloat:
        return self._update(inputs, target, np.array(learning_rate, np.float32))

    def _update_through_keras(self, inputs: Tensor, target: Tensor, learning_rate: Tensor) -> SupportsFloat:
        self.model.optimizer.learning_rate = learning_rate
        self.model.reset_metrics()  # else Keras gives a running mean
        return float(self.model.train_on_batch(inputs, target))

    def _update_on_tensorflow(self, inputs: Tensor, target: Tensor, learning_rate: Tensor) -> Tensor:
        """One graph whose loss stays on the device. Keras's own step would wait to read it."""
        model = self.model
        model.optimizer.learning_rate = learning_rate
        with import_module("tensorflow").GradientTape() as tape:
            loss = model.loss(target, ops.cast(model(inputs, training=True), "float32"))
            loss = sum(model.losses, loss)  # those of a network's own regularisers
        model.optimizer.apply(tape.gradient(loss, model.trainable_variables), model.trainable_variables)
        return loss

    def logits(self, inputs: Tensor) -> Tensor:
        return self._current_model()(inputs, training=False)

    def predict(self, inputs: np.ndarray) -> np.ndarray:
        logits = self._current_model().predict_on_batch(inputs).astype(np.float32)
        return np.asarray(ops.convert_to_numpy(activated(_OPS, logits, self._blueprint.network)))

    def weights(self) -> dict[str, np.ndarray]:
        return dict(zip(self._weight_names(), self._current_model().get_weights(), strict=True))

    def load(self, weights: Mapping[str, np.ndarray]) -> None:
        self._current_model().set_weights([weights[name] for name in self._weight_names()])

    def state(self) -> dict[str, np.ndarray]:
        return {
            str(index): np.array(ops.convert_to_numpy(variable), order="C")
            for index, variable in enumerate(self._variables())
        }

    def restore(self, state: Mapping[str, np.ndarray]) -> None:
        for index, variable in enumerate(self._variables()):
            variable.assign(state[str(index)])

    def _current_model(self) -> keras.Model:
        if self._jax_steps:
            self._jax_steps.hand_back()
        return self.model

    def _variables(self) -> list[keras.Variable]:
        """A model's variables include its layers' random state."""
        return [*self._current_model().variables, *self.model.optimizer.variables]

    def _weight_names(self) -> list[str]:
        # Keras numbers layers by what else the process has built, so their names are not reproducible.
        return [f"{index:03}.{variable.name}" for index, variable in enumerate(self.model.weights)]


create = KerasEngine
