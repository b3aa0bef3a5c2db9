"""One model, or a setup's folds, from the folders that a study writes."""

from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file

from prostaflow.errors import UserError
from prostaflow.imaging.tasks import Task
from prostaflow.learning.model_folder import SavedNetwork, model_within, not_whole, read_model
from prostaflow.predicting.ensembles import require_current_folds, require_same_settings


def load_models(folder: Path) -> list[dict[Task, SavedNetwork]]:
    """Each fold's networks by task. `folder` is a model's, a run's or a setup's."""
    if place := model_within(folder):
        return [read_model(place)]
    places = {path.name: path / "model" for path in sorted(folder.glob("fold[0-9]*"))}
    if not places:
        raise UserError(
            f"{folder} holds no model. Give results/NAME/runs/MODEL/SETUP to use all folds, or one fold's folder."
        )
    models = {fold: read_model(place) for fold, place in places.items()}
    require_same_settings(folder, {fold: list(each.values()) for fold, each in models.items()})
    require_current_folds(folder, list(models))
    return list(models.values())


def load_weights(network: SavedNetwork) -> dict[str, np.ndarray]:
    try:
        return load_file(network.weights)
    except (OSError, SafetensorError) as error:
        raise not_whole(network.weights.parent, error) from error
