"""The Keras engine, in backend-neutral calls."""

from collections.abc import Mapping
from types import ModuleType

import keras
import numpy as np
from keras import ops

from prostaflow.learning.devices import set_up_device
from prostaflow.learning.engine import ArrayOps, Tensor
from prostaflow.learning.keras_optimiser import TorchLikeOptimiser
from prostaflow.learning.loss import activated, segmentation_loss
from prostaflow.learning.settings import Network, Training

_OPS = ArrayOps(
    from_numpy=ops.convert_to_tensor,
    to_float=lambda tensor: ops.cast(tensor, "float32"),
    to_index=lambda tensor: ops.cast(tensor, "int32"),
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
    def __init__(self, architecture: ModuleType, network: Network, channels: int, seed: int) -> None:
        self.ops, self.device, self._network = _OPS, set_up_device(network), network
        # A user's keras.json must not change a result.
        keras.config.set_image_data_format("channels_last")
        keras.config.set_floatx("float32")
        keras.config.set_dtype_policy("mixed_bfloat16" if self.device.precision == "bfloat16" else "float32")
        keras.utils.set_random_seed(seed)
        self._model = architecture.build(network, channels)
        # JAX always compiles. On TensorFlow, XLA halves the speed of a CPU.
        self._compiled = network.backend == "jax"
        self._model.jit_compile = self._compiled

    def start_training(self, training: Training) -> None:
        self._model.compile(
            optimizer=TorchLikeOptimiser(training),
            loss=lambda target, logits: segmentation_loss(_OPS, logits, target, self._network, training),
            jit_compile=self._compiled,
        )

    def step(self, inputs: Tensor, target: Tensor, learning_rate: float) -> float:
        self._model.optimizer.learning_rate = learning_rate
        self._model.reset_metrics()  # else Keras gives a running mean
        return float(self._model.train_on_batch(inputs, target))

    def predict(self, inputs: np.ndarray) -> np.ndarray:
        logits = self._model.predict_on_batch(inputs)[..., 0]
        return np.asarray(ops.convert_to_numpy(activated(_OPS, logits, self._network)))

    def weights(self) -> dict[str, np.ndarray]:
        return dict(zip(self._weight_names(), self._model.get_weights(), strict=True))

    def load(self, weights: Mapping[str, np.ndarray]) -> None:
        self._model.set_weights([weights[name] for name in self._weight_names()])

    def state(self) -> dict[str, np.ndarray]:
        return {
            str(index): np.array(ops.convert_to_numpy(variable), order="C")
            for index, variable in enumerate(self._variables())
        }

    def restore(self, state: Mapping[str, np.ndarray]) -> None:
        self._model.optimizer.build(self._model.trainable_variables)
        for index, variable in enumerate(self._variables()):
            variable.assign(state[str(index)])

    def _variables(self) -> list[keras.Variable]:
        """A model's variables include its layers' random state."""
        return [*self._model.variables, *self._model.optimizer.variables]

    def _weight_names(self) -> list[str]:
        # Keras numbers layers by what else the process has built, so their names are not reproducible.
        return [f"{index:03}.{variable.name}" for index, variable in enumerate(self._model.weights)]


create = KerasEngine
