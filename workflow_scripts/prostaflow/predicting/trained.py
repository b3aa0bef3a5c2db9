"""Trained networks, from the folders that a study writes."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file

from prostaflow.errors import UserError
from prostaflow.imaging.settings import Postprocessing, Preparation
from prostaflow.learning.engine import Engine, open_engine
from prostaflow.learning.inference import channel_count, predict_arrays
from prostaflow.learning.model_files import DESCRIPTION, FORMAT, GLAND_WEIGHTS, WEIGHTS
from prostaflow.learning.network_code import FIRST_RELEASED, network_code
from prostaflow.learning.recipes import RECIPES
from prostaflow.learning.settings import Network
from prostaflow.predicting.ensembles import require_current_folds, require_same_settings


class TrainedNetwork:
    def __init__(self, description: dict[str, Any], weights: Path) -> None:
        self.preparation = Preparation(**description["preparation"])
        self.postprocessing = Postprocessing(**description["postprocessing"])
        self.task, self.backend = description["task"], Network(**description["network"]).backend
        if self.backend not in ("torch", "tensorflow", "jax"):
            raise ValueError(f"its backend is {self.backend!r}")
        # The modules come from the recipe, so that a model's file cannot name one to import.
        self._settings = description | RECIPES[description["recipe"]].modules
        _require_same_code(description, self._settings["architecture"], weights.parent)
        self._weights_path, self._weights = weights, load_file(weights)
        self._engine: Engine | None = None

    def predict(self, arrays: dict[str, np.ndarray]) -> np.ndarray:
        if self._engine is None:
            engine = open_engine(self._settings, channel_count(arrays))
            try:
                engine.load(self._weights)
            except (KeyError, RuntimeError, ValueError) as error:
                raise UserError(
                    f"{self._weights_path} does not fit its {DESCRIPTION}. Copy the folder again."
                ) from error
            self._engine = engine
        return predict_arrays(self._engine, arrays, self._settings)


def _require_same_code(description: dict[str, Any], architecture: str, folder: Path) -> None:
    now = network_code(architecture)
    if description.get("network_code", FIRST_RELEASED.get(architecture.rpartition(".")[2], now)) != now:
        raise UserError(
            f"{folder}: the code of its network, {architecture}, has changed since it was trained, so its masks "
            "could be wrong. Use the code that trained it, or train it again. If the change alters no result, set "
            f'"network_code" to "{now}" in a copy of its {DESCRIPTION}.'
        )


def load_models(folder: Path) -> list[dict[str, TrainedNetwork]]:
    """Each fold's networks by task. `folder` is a model's, a run's or a setup's."""
    for place in (folder, folder / "model"):
        if (place / DESCRIPTION).is_file():
            return [_load(place)]
    places = sorted(path / "model" for path in folder.glob("fold[0-9]*"))
    if not places:
        raise UserError(
            f"{folder} holds no model. Give results/NAME/runs/MODEL/SETUP to use all folds, or one fold's folder."
        )
    models = list(map(_load, places))
    descriptions = {place.parent.name: json.loads((place / DESCRIPTION).read_bytes()) for place in places}
    require_same_settings(folder, descriptions)
    require_current_folds(folder, list(descriptions))
    return models


def _load(folder: Path) -> dict[str, TrainedNetwork]:
    try:
        description = json.loads((folder / DESCRIPTION).read_bytes())
        if description["format"] > FORMAT:
            raise UserError(f"{folder} was written by a newer prostaflow. Upgrade to use it.")
        networks = [TrainedNetwork(description, folder / WEIGHTS)]
        if "gland_stage" in description:
            networks.insert(0, TrainedNetwork(description["gland_stage"], folder / GLAND_WEIGHTS))
    except (OSError, ValueError, KeyError, TypeError, SafetensorError) as error:
        raise UserError(
            f"{folder} is not a whole model ({error}). Finish the study, or copy the folder again."
        ) from error
    return {network.task: network for network in networks}
