"""A model's model.json and its own code; and for a cascade, the first network's files beside them."""

import json
import shutil
from dataclasses import dataclass, field, replace
from pathlib import Path

from prostaflow.engine.step import Size, Step
from prostaflow.engine.typed import Json, to_json
from prostaflow.learning.models import CODE, DESCRIPTION, GLAND_CODE, GLAND_WEIGHTS, Description
from prostaflow.steps.fit import fitted_preparation


@dataclass(frozen=True)
class Inputs:
    fitted: str | None
    gland_description: str | None = None
    gland_weights: str | None = None
    gland_code: dict[str, str] = field(default_factory=dict)


def run(inputs: Inputs, settings: Description, out: Path) -> None:
    description = to_json(replace(settings, preparation=fitted_preparation(settings.preparation, inputs.fitted)))
    del description["gland_stage"]
    if settings.own_code:
        settings.own_code.write(out / CODE)
        description["own_code"]["files"] = list(settings.own_code.files)
    if inputs.gland_description and inputs.gland_weights:
        description["gland_stage"] = json.loads(Path(inputs.gland_description).read_bytes())
        shutil.copyfile(inputs.gland_weights, out / GLAND_WEIGHTS)
    for name, path in inputs.gland_code.items():
        (out / GLAND_CODE / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, out / GLAND_CODE / name)
    write_description(description, out)


def write_description(description: Json, out: Path) -> None:
    (out / DESCRIPTION).write_text(json.dumps(description, indent=1, sort_keys=True) + "\n")


STEP = Step("describe_model", run, size=lambda inputs, settings, machine: Size(0, 0))
