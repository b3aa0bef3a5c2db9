"""One model, or a setup's folds, from the folders that a study writes."""

from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file

from prostaflow.errors import UserError
from prostaflow.imaging.tasks import Task
from prostaflow.learning.model_folder import SavedNetwork, model_within, not_whole, read_model
from prostaflow.learning.onnx.running import GRAPH, RUNTIME
from prostaflow.predicting.ensembles import require_current_folds, require_same_settings
from prostaflow.predicting.exported import INDEX, read_export


def load_models(folder: Path, trust_code: bool) -> list[dict[Task, SavedNetwork]]:
    """Each fold's networks by task. `folder` is a model's, a run's, a setup's or an export."""
    models = _read_models(folder)
    code = next((network.code for model in models for network in model.values() if network.code), None)
    if code and not trust_code:
        raise UserError(
            f"this model's network is the Python code in {code}, which can do anything that you can. Read it, or "
            "trust who sent it, and then give --trust-code, or in Python `trust_code=True`."
        )
    return models


def _read_models(folder: Path) -> list[dict[Task, SavedNetwork]]:
    if (folder / INDEX).is_file():
        return read_export(folder)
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
        if network.backend == RUNTIME:
            return {GRAPH: np.fromfile(network.weights, np.uint8)}
        return load_file(network.weights)
    except (OSError, SafetensorError) as error:
        raise not_whole(network.weights.parent, error) from error
