"""nnU-Net's probabilities for one scan."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from safetensors.numpy import load_file

from prostaflow.engine.step import Machine, Size, Step
from prostaflow.learning.engine import import_framework
from prostaflow.learning.nnunet.settings import LIBRARIES
from prostaflow.steps.array_files import write_array
from prostaflow.steps.infer import Inputs

if TYPE_CHECKING:
    from prostaflow.learning.nnunet.inference import Loaded


@dataclass(frozen=True)
class Settings:
    configuration: str


def run(inputs: Inputs, settings: Settings, out: Path) -> dict[str, str]:
    loaded = _loaded(inputs.weights, settings.configuration)
    write_array(out / "probability.npy", loaded.predict(load_file(inputs.arrays)))
    return {"device": loaded.device.name, "precision": loaded.device.precision}


@lru_cache(maxsize=1)
def _loaded(weights: str, configuration: str) -> "Loaded":
    import_framework("torch")
    from prostaflow.learning.nnunet.inference import Loaded

    return Loaded(load_file(weights), configuration)


def _size(inputs: Inputs, settings: Settings, machine: Machine) -> Size:
    return Size(8000, 0.5 if machine.has_gpu else 10)


STEP = Step("infer_nnunet", run, size=_size, framework=lambda settings: LIBRARIES)
