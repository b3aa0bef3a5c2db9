"""One model's probabilities for one prepared scan."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from safetensors.numpy import load_file

from prostaflow.engine.sources import megabytes
from prostaflow.engine.step import Machine, Size, Step
from prostaflow.learning.engine import Engine, open_engine
from prostaflow.learning.inference import channel_count, predict_arrays
from prostaflow.learning.models import InferenceSettings
from prostaflow.steps.array_files import write_array


@dataclass(frozen=True)
class Inputs:
    weights: str
    arrays: str


def run(inputs: Inputs, settings: InferenceSettings, out: Path) -> dict[str, str]:
    arrays = load_file(inputs.arrays)
    engine = _loaded(inputs.weights, settings, channel_count(arrays))
    write_array(out / "probability.npy", predict_arrays(engine, arrays, settings))
    return {"device": engine.device.name, "precision": engine.device.precision}


@lru_cache(maxsize=1)
def _loaded(weights: str, settings: InferenceSettings, channels: int) -> Engine:
    """A job's cases share one network. The runner refuses a file that changes during a job."""
    engine = open_engine(settings, channels)
    engine.load(load_file(weights))
    return engine


def _size(inputs: Inputs, settings: InferenceSettings, machine: Machine) -> Size:
    return Size.of_scans([megabytes(inputs.arrays)])


STEP = Step("infer", run, size=_size, framework=InferenceSettings.modules)
