"""Trained networks, from the folders that a study writes."""

import json
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file

from prostaflow.engine.typed import from_json
from prostaflow.errors import UserError
from prostaflow.imaging.tasks import TASKS, Task
from prostaflow.learning.models import DESCRIPTION, FORMAT, GLAND_WEIGHTS, WEIGHTS, Description
from prostaflow.learning.network_code import is_todays_network, network_code
from prostaflow.learning.recipes import RECIPES
from prostaflow.predicting.ensembles import require_current_folds, require_same_settings


@dataclass(frozen=True)
class StoredNetwork:
    description: Description
    weights_path: Path
    weights: dict[str, np.ndarray]


def load_models(folder: Path) -> list[dict[Task, StoredNetwork]]:
    """Each fold's networks by task. `folder` is a model's, a run's or a setup's."""
    for place in (folder, folder / "model"):
        if (place / DESCRIPTION).is_file():
            return [_load(place)]
    places = {path.name: path / "model" for path in sorted(folder.glob("fold[0-9]*"))}
    if not places:
        raise UserError(
            f"{folder} holds no model. Give results/NAME/runs/MODEL/SETUP to use all folds, or one fold's folder."
        )
    models = {fold: _load(place) for fold, place in places.items()}
    require_same_settings(folder, {fold: list(each.values())[-1].description for fold, each in models.items()})
    require_current_folds(folder, list(models))
    return list(models.values())


def _load(folder: Path) -> dict[Task, StoredNetwork]:
    try:
        stored = json.loads((folder / DESCRIPTION).read_bytes())
        if stored["format"] > FORMAT:
            raise UserError(f"{folder} was written by a newer prostaflow. Upgrade to use it.")
        last = from_json(Description, stored)
        stages = ((last.gland_stage, GLAND_WEIGHTS), (last, WEIGHTS))
        return {TASKS[each.task]: _network(each, folder / weights) for each, weights in stages if each}
    except (OSError, ValueError, KeyError, TypeError, AttributeError, SafetensorError) as error:
        raise UserError(
            f"{folder} is not a whole model ({error}). Finish the study, or copy the folder again."
        ) from error


def _network(description: Description, weights: Path) -> StoredNetwork:
    if description.network.backend not in ("torch", "tensorflow", "jax"):
        raise ValueError(f"its backend is {description.network.backend!r}")
    # The modules come from the recipe, so that a model's file cannot name one to import.
    recipe = RECIPES[description.recipe]
    if not is_todays_network(architecture := recipe.architecture_module, description.network_code):
        raise UserError(
            f"{weights.parent}: the code of its network, {architecture}, has changed since it was trained, so its "
            "masks could be wrong. Use the code that trained it, or train it again. If the change alters no result, "
            f'set "network_code" to "{network_code(architecture)}" in a copy of its {DESCRIPTION}.'
        )
    return StoredNetwork(
        replace(description, engine=recipe.engine_module, architecture=architecture), weights, load_file(weights)
    )
