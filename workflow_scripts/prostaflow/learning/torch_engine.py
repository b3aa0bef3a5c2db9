"""The PyTorch engine: channels-last, bfloat16 where the hardware has it, deterministic."""

import os
from collections.abc import Callable, Iterable, Mapping

import numpy as np
import torch

from prostaflow.learning.devices import cpu_has_bfloat16, refuse_unused_gpu, thread_count
from prostaflow.learning.engine import ArrayOps
from prostaflow.learning.loss import segmentation_loss
from prostaflow.learning.settings import Network, Training


class TorchEngine:
    def __init__(
        self, build: Callable[[Network, int], torch.nn.Module], network: Network, channels: int, seed: int
    ) -> None:
        self._device = _set_up_device()
        on_gpu = self._device.type == "cuda"
        has_bfloat16 = torch.cuda.is_bf16_supported(including_emulation=False) if on_gpu else cpu_has_bfloat16()
        self._mixed = network.precision == "mixed" and has_bfloat16
        self.hardware = {
            "device": torch.cuda.get_device_name() if on_gpu else "cpu",
            "precision": "bfloat16" if self._mixed else "float32",
        }
        self.ops = ArrayOps(
            from_numpy=lambda array: torch.from_numpy(array).to(self._device),
            to_float=torch.Tensor.float,
            to_index=torch.Tensor.int,
            take_rows=lambda rows, index: torch.nn.functional.embedding(index, rows),
            clip=torch.clamp,
            exp=torch.exp,
            softplus=torch.nn.functional.softplus,
            sigmoid=torch.sigmoid,
            sum=torch.sum,
        )
        torch.manual_seed(seed)
        self._model = build(network, channels).to(self._device, memory_format=torch.channels_last)  # type: ignore[call-overload]

    def start_training(self, training: Training) -> None:
        self._training = training
        self._optimiser = make_optimiser(self._model.parameters(), training)
        self._model.train()

    def step(self, inputs: torch.Tensor, target: torch.Tensor, learning_rate: float) -> torch.Tensor:
        self._optimiser.param_groups[0]["lr"] = learning_rate
        self._optimiser.zero_grad()
        loss: torch.Tensor = segmentation_loss(self.ops, self._logits(inputs), target, self._training)
        loss.backward()
        self._optimiser.step()
        return loss.detach()

    def predict(self, inputs: np.ndarray) -> np.ndarray:
        self._model.eval()
        with torch.inference_mode():
            return self._logits(self.ops.from_numpy(inputs))[..., 0].sigmoid().cpu().numpy()

    def weights(self) -> dict[str, np.ndarray]:
        return {name: tensor.cpu().contiguous().numpy() for name, tensor in self._model.state_dict().items()}

    def load(self, weights: Mapping[str, np.ndarray]) -> None:
        self._model.load_state_dict({name: torch.from_numpy(array) for name, array in weights.items()})

    def _logits(self, inputs: torch.Tensor) -> torch.Tensor:
        with torch.autocast(self._device.type, torch.bfloat16, enabled=self._mixed):
            logits: torch.Tensor = self._model(inputs.contiguous().permute(0, 3, 1, 2))
        return logits.permute(0, 2, 3, 1).float()


create = TorchEngine


def make_optimiser(parameters: Iterable[torch.Tensor], training: Training) -> torch.optim.Optimizer:
    rate, decay = training.learning_rate, training.weight_decay
    if training.optimiser == "sgd":
        return torch.optim.SGD(parameters, rate, momentum=training.momentum, weight_decay=decay)
    adam = torch.optim.AdamW if training.optimiser == "adamw" else torch.optim.Adam
    return adam(parameters, rate, betas=(training.momentum, 0.999), weight_decay=decay, fused=True)


def _set_up_device() -> torch.device:
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")  # cuBLAS is deterministic only with this
    torch.set_num_threads(thread_count())
    if not torch.cuda.is_available():
        refuse_unused_gpu("PyTorch")
        return torch.device("cpu")
    torch.use_deterministic_algorithms(True)
    torch.backends.cudnn.allow_tf32 = False  # so that `precision: float32` means it
    return torch.device("cuda")
