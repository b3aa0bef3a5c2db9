"""The PyTorch engine: channels-last, bfloat16 where the hardware has it, deterministic."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial

import numpy as np
import torch

from prostaflow.learning.devices import Device
from prostaflow.learning.engine import ArrayOps
from prostaflow.learning.loss import activated, loss_function
from prostaflow.learning.models import Blueprint
from prostaflow.learning.settings import Network, Training
from prostaflow.learning.torch.adversary import Adversary
from prostaflow.learning.torch.muon import Muon
from prostaflow.learning.torch.state import restore_training_state, to_arrays, training_state

_MOST_PINNED_BYTES = 2**27
_WIDE = 32
_CHANNELS_FIRST = (0, 3, 1, 2)


class TorchEngine:
    def __init__(self, blueprint: Blueprint, device: Device, channels: int, seed: int) -> None:
        self._blueprint, self._network, self.device, self._channels = blueprint, blueprint.network, device, channels
        self._architecture = blueprint.load_architecture()
        if blueprint.own_code and device.is_gpu:  # it may use layers that have no deterministic kernel
            torch.use_deterministic_algorithms(True, warn_only=True)
        self._where = "cuda" if device.is_gpu else "cpu"
        self.ops = ArrayOps(
            from_numpy=_to_gpu if device.is_gpu else torch.from_numpy,
            compiled=lambda function: function,
            index_type="int32",
            to_float=torch.Tensor.float,
            to_index=torch.Tensor.int,
            take_rows=lambda rows, index: torch.nn.functional.embedding(index, rows),
            reshape=torch.reshape,
            transpose=torch.permute,
            clip=torch.clamp,
            exp=torch.exp,
            sin=torch.sin,
            softplus=torch.nn.functional.softplus,
            sigmoid=torch.sigmoid,
            sum=torch.sum,
        )
        # A user's network may `view` its features, which needs the usual layout.
        self._is_channels_last = not blueprint.has_own_architecture
        torch.manual_seed(seed)
        self.model = self._build("build")

    def start_training(self, training: Training) -> None:
        if self._is_channels_last and _learns_faster_channels_first(self._network, self.device):
            self._is_channels_last = False
            self.model.to(memory_format=torch.contiguous_format)  # type: ignore[call-overload]
        self._training, self._loss = training, loss_function(self.ops, self._blueprint, training, _CHANNELS_FIRST)
        trainable = (parameter for parameter in self.model.parameters() if parameter.requires_grad)
        self._optimiser = make_optimiser(trainable, training, self.device.precision)
        self._learners, self._adversary = [(self.model, self._optimiser)], None
        if hasattr(self._architecture, "build_discriminator"):
            discriminator = self._build("build_discriminator")
            its_training = replace(training, learning_rate=training.discriminator_learning_rate)
            optimiser = make_optimiser(discriminator.parameters(), its_training, self.device.precision)
            self._learners.append((discriminator, optimiser))
            self._adversary = Adversary(partial(self._run, discriminator), optimiser)

    def step(self, inputs: torch.Tensor, target: torch.Tensor, learning_rate: float) -> torch.Tensor:
        if not self.model.training:
            self.model.train()
        self._optimiser.param_groups[0]["lr"] = learning_rate
        self._optimiser.zero_grad()
        logits = self._run(self.model, inputs)
        loss: torch.Tensor = self._loss(logits, target)
        total = loss
        if self._adversary:
            predicted = activated(self.ops, logits, self._network)
            total = self._training.dice_weight * loss + self._adversary.step(inputs, predicted, target[..., :-1])
        total.backward(inputs=self._optimiser.param_groups[0]["params"])
        self._optimiser.step()
        return loss.detach()

    def logits(self, inputs: torch.Tensor) -> torch.Tensor:
        return self._run(self.model.eval(), inputs)

    def predict(self, inputs: np.ndarray) -> np.ndarray:
        with torch.no_grad():
            logits = self.logits(self.ops.from_numpy(inputs))
        return np.asarray(activated(self.ops, logits, self._network).cpu().numpy())

    def weights(self) -> dict[str, np.ndarray]:
        return to_arrays(self.model.state_dict())

    def load(self, weights: Mapping[str, np.ndarray]) -> None:
        self.model.load_state_dict({name: torch.from_numpy(array) for name, array in weights.items()})

    def state(self) -> dict[str, np.ndarray]:
        return training_state(self._learners)

    def restore(self, state: Mapping[str, np.ndarray]) -> None:
        restore_training_state(self._learners, state)

    def _build(self, builder: str) -> torch.nn.Module:
        built = getattr(self._architecture, builder)(self._network, self._channels)
        layout = torch.channels_last if self._is_channels_last else torch.preserve_format
        placed: torch.nn.Module = built.to(self._where, memory_format=layout)
        return placed

    def _run(self, module: torch.nn.Module, inputs: torch.Tensor) -> torch.Tensor:
        inputs = inputs.contiguous().permute(_CHANNELS_FIRST)
        with torch.autocast(self._where, torch.bfloat16, enabled=self.device.precision == "bfloat16"):
            outputs: torch.Tensor = module(
                inputs if self._is_channels_last else inputs.clone(memory_format=torch.contiguous_format)
            )
        return outputs.permute(0, 2, 3, 1).float()


create = TorchEngine


def _learns_faster_channels_first(network: Network, device: Device) -> bool:
    """With AVX2 only, channels last makes a wide layer's gradient up to twice as slow. Stacks need that layout."""
    has_only_avx2 = not device.is_gpu and torch.backends.cpu.get_cpu_capability() == "AVX2"
    return has_only_avx2 and network.width >= _WIDE and network.stack == 1


def _to_gpu(array: np.ndarray) -> torch.Tensor:
    """From pinned memory a copy joins the device's queue, and the host goes on. A training set is too large."""
    tensor = torch.from_numpy(array)
    if torch.backends.cuda.is_built() and array.nbytes <= _MOST_PINNED_BYTES:
        tensor = tensor.pin_memory()
    return tensor.to("cuda", non_blocking=True)


def make_optimiser(
    parameters: Iterable[torch.Tensor], training: Training, precision: str = "float32"
) -> torch.optim.Optimizer:
    if training.optimiser == "muon":
        return Muon(parameters, training, getattr(torch, precision))
    rate, decay = training.learning_rate, training.weight_decay
    if training.optimiser == "sgd":
        return torch.optim.SGD(parameters, rate, momentum=training.momentum, weight_decay=decay)
    adam = torch.optim.AdamW if training.optimiser == "adamw" else torch.optim.Adam
    return adam(parameters, rate, betas=(training.momentum, 0.999), weight_decay=decay, fused=True)
