"""A model's model.json, and for a cascade the first network's weights beside it."""

import json
import shutil
from dataclasses import dataclass, replace
from pathlib import Path

from prostaflow.engine.step import Size, Step
from prostaflow.engine.typed import to_json
from prostaflow.learning.models import DESCRIPTION, GLAND_WEIGHTS, Description
from prostaflow.steps.fit import fitted_preparation


@dataclass(frozen=True)
class Inputs:
    fitted: str | None
    gland_description: str | None = None
    gland_weights: str | None = None


def run(inputs: Inputs, settings: Description, out: Path) -> None:
    description = to_json(replace(settings, preparation=fitted_preparation(settings.preparation, inputs.fitted)))
    del description["gland_stage"]
    if inputs.gland_description and inputs.gland_weights:
        description["gland_stage"] = json.loads(Path(inputs.gland_description).read_bytes())
        shutil.copyfile(inputs.gland_weights, out / GLAND_WEIGHTS)
    (out / DESCRIPTION).write_text(json.dumps(description, indent=1, sort_keys=True) + "\n")


STEP = Step("describe_model", run, size=lambda inputs, settings, machine: Size(0, 0))
