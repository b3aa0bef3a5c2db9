"""One model's probabilities for one prepared scan."""

import json
from functools import lru_cache
from pathlib import Path
from typing import Any

from safetensors.numpy import load_file

from prostaflow.learning.engine import Engine, open_engine
from prostaflow.learning.inference import channel_count, predict_arrays
from prostaflow.steps.array_files import write_array


def run(inputs: dict[str, Path], settings: dict[str, Any], out: Path) -> dict[str, str]:
    arrays = load_file(inputs["inputs"])
    engine = _loaded(inputs["weights"], json.dumps(settings), channel_count(arrays))
    write_array(out / "probability.npy", predict_arrays(engine, arrays, settings))
    return {"device": engine.device.name, "precision": engine.device.precision}


@lru_cache(maxsize=1)
def _loaded(weights: Path, settings_json: str, channels: int) -> Engine:
    """A job's cases share one network. The runner refuses a file that changes during a job."""
    engine = open_engine(json.loads(settings_json), channels)
    engine.load(load_file(weights))
    return engine
