"""model.json: all that it takes, beside the weights, to use a model."""

import json
import shutil
from pathlib import Path
from typing import Any

from prostaflow.learning.model_files import DESCRIPTION, FORMAT, GLAND_WEIGHTS, WEIGHTS
from prostaflow.steps.fit import fitted_preparation


def run(inputs: dict[str, Path], settings: dict[str, Any], out: Path) -> None:
    description = settings | {"format": FORMAT, "preparation": fitted_preparation(inputs, settings)}
    if WEIGHTS in inputs:
        description["gland_stage"] = json.loads(inputs[DESCRIPTION].read_bytes())
        shutil.copyfile(inputs[WEIGHTS], out / GLAND_WEIGHTS)
    (out / DESCRIPTION).write_text(json.dumps(description, indent=1, sort_keys=True) + "\n")
