"""Trained networks, from the folder that a study wrote. Whoever sent it, reading it runs no code."""

import json
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from prostaflow.engine.typed import Json, from_json
from prostaflow.errors import UserError
from prostaflow.imaging.tasks import Task, task_named
from prostaflow.learning.models import CODE, DESCRIPTION, FORMAT, GLAND_CODE, GLAND_WEIGHTS, WEIGHTS, Description
from prostaflow.learning.network_code import is_todays_network, network_code
from prostaflow.learning.nnunet.settings import LIBRARY, NNUNET, NnUnetDescription
from prostaflow.learning.onnx.running import RUNTIME
from prostaflow.learning.recipes import RECIPES


@dataclass(frozen=True)
class SavedNetwork:
    description: Description | NnUnetDescription
    weights: Path
    code: Path | None = None
    """The folder of a user's own architecture."""

    @property
    def backend(self) -> str:
        if self.weights.suffix == ".onnx":
            return RUNTIME
        return self.description.network.backend if isinstance(self.description, Description) else LIBRARY

    @property
    def task(self) -> Task:
        return task_named(self.description.task, self.description.regions)


def model_within(folder: Path) -> Path | None:
    """`folder` may be the model's own, or its run's."""
    return next((place for place in (folder, folder / "model") if (place / DESCRIPTION).is_file()), None)


def read_model(folder: Path) -> dict[Task, SavedNetwork]:
    """Its networks in their order."""
    try:
        stored = json.loads((folder / DESCRIPTION).read_bytes())
        if stored["format"] > FORMAT:
            raise UserError(f"{folder} was written by a newer prostaflow. Upgrade to use it.")
        if stored["recipe"] == NNUNET:
            networks = [SavedNetwork(from_json(NnUnetDescription, stored), folder / WEIGHTS)]
        else:
            stages = ((stored.pop("gland_stage", None), GLAND_WEIGHTS, GLAND_CODE), (stored, WEIGHTS, CODE))
            networks = [_network(each, folder / weights, folder / code) for each, weights, code in stages if each]
        for network in networks:
            network.weights.stat()
        return {network.task: network for network in networks}
    except (OSError, ValueError, KeyError, TypeError, AttributeError, SyntaxError) as error:
        raise not_whole(folder, error) from error


def not_whole(folder: Path, error: Exception) -> UserError:
    return UserError(f"{folder} is not a whole model ({error}). Finish the study, or copy the folder again.")


def _network(stored: Json, weights: Path, code: Path) -> SavedNetwork:
    if own := stored.get("own_code"):
        own["files"] = {name: (code / _within(name)).read_text(encoding="utf-8") for name in own["files"]}
    description = from_json(Description, stored)
    if description.network.backend not in ("torch", "tensorflow", "jax"):
        raise ValueError(f"its backend is {description.network.backend!r}")
    # The modules come from the recipe, so that a model's file cannot name one to import.
    recipe, own_code = RECIPES[description.recipe], description.own_code
    architecture = (own_code and own_code.architecture) or recipe.architecture_module
    framework = "keras" if ((own_code and own_code.framework) or recipe.framework) == "keras" else "torch"
    if not is_todays_network(architecture, description.network_code, own_code):
        raise UserError(
            f"{weights.parent}: the code of its network, {architecture}, has changed since it was trained, so its "
            "masks could be wrong. Use the code that trained it, or train it again. If the change alters no result, "
            f'set "network_code" to "{network_code(architecture, own_code)}" in a copy of its {DESCRIPTION}.'
        )
    usable = replace(description, engine=f"prostaflow.learning.{framework}.engine", architecture=architecture)
    return SavedNetwork(usable, weights, code if description.has_own_architecture else None)


def _within(name: str) -> str:
    if PurePosixPath(name).is_absolute() or ".." in PurePosixPath(name).parts:
        raise ValueError(f"its code names {name!r}, which is outside its folder")
    return name
