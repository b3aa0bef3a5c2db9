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
from prostaflow.learning.recipes import RECIPES
from prostaflow.learning.settings import Network


class TrainedNetwork:
    def __init__(self, description: dict[str, Any], weights: Path) -> None:
        self.preparation = Preparation(**description["preparation"])
        self.postprocessing = Postprocessing(**description["postprocessing"])
        self.task, self.backend = description["task"], Network(**description["network"]).backend
        if self.backend not in ("torch", "tensorflow", "jax"):
            raise ValueError(f"its backend is {self.backend!r}")
        # The modules come from the recipe, so that a model's file cannot name one to import.
        self._settings = description | RECIPES[description["recipe"]].modules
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


def load_models(folder: Path) -> list[dict[str, TrainedNetwork]]:
    """Each fold's networks by task. `folder` is a model's, a run's or a setup's."""
    places = [folder] if (folder / DESCRIPTION).is_file() else [folder / "model"]
    if not (places[0] / DESCRIPTION).is_file():
        places = sorted(path / "model" for path in folder.glob("fold[0-9]*"))
    if not places:
        raise UserError(
            f"{folder} holds no model. Give results/NAME/runs/MODEL/SETUP to use all folds, or one fold's folder."
        )
    models = list(map(_load, places))
    if len({tuple((task, network.backend) for task, network in model.items()) for model in models}) > 1:
        raise UserError(f"{folder} holds models for different tasks or backends. Give one setup's folder.")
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
