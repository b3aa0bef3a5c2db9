"""A model's settings: its recipe's defaults under the study's overrides, checked and sorted by the step that uses them."""

from dataclasses import dataclass, fields
from functools import cache
from typing import Any

from pydantic import TypeAdapter, ValidationError

from prostaflow.errors import UserError
from prostaflow.imaging.settings import Postprocessing, Preparation
from prostaflow.learning.recipes import RECIPES, Recipe
from prostaflow.learning.settings import Augmentation, Network, Training
from prostaflow.study.validation import explain, suggest

SETTING_GROUPS = {
    "preparation": Preparation,
    "network": Network,
    "training": Training,
    "augmentation": Augmentation,
    "postprocessing": Postprocessing,
}
_adapter = cache(TypeAdapter)


@dataclass(frozen=True)
class Model:
    recipe_name: str
    preparation: Preparation
    network: Network
    training: Training
    augmentation: Augmentation
    postprocessing: Postprocessing

    @property
    def recipe(self) -> Recipe:
        return RECIPES[self.recipe_name]


def resolve_model(name: str, given: dict[str, Any], task: str) -> Model:
    overrides = dict(given)
    recipe_name = str(overrides.pop("recipe", ""))
    if recipe_name not in RECIPES:
        problem = f"no recipe is named `{recipe_name}`" if recipe_name else "this key is required"
        raise UserError(f"models.{name}.recipe: {problem}. {suggest(recipe_name, RECIPES)}")
    known = [field.name for group in SETTING_GROUPS.values() for field in fields(group)]
    for key in overrides:
        if key not in known:
            raise UserError(f"models.{name}: unknown key `{key}`. {suggest(key, known)}")
    recipe = RECIPES[recipe_name]
    values = recipe.defaults | recipe.task_defaults[task] | overrides
    try:
        groups = {label: _adapter(group).validate_python(values) for label, group in SETTING_GROUPS.items()}
    except ValidationError as error:
        raise explain(error, ("models", name)) from error
    model = Model(recipe_name, **groups)
    if conflict := _conflict(model, task):
        raise UserError(f"models.{name}.{conflict}")
    return model


def _conflict(model: Model, task: str) -> str | None:
    preparation, network = model.preparation, model.network
    if preparation.size % (unit := 2 ** (network.depth - 1)):
        return f"size: {network.depth} levels need a multiple of {unit}, but found {preparation.size}."
    if model.recipe.framework == "torch" and network.backend != "torch":
        return f"backend: `{model.recipe_name}` is written in PyTorch, so it runs only on `torch`."
    needs_gland = {
        "frame": preparation.frame == "gland",
        "gland_use": preparation.gland_use != "none",
        "min_gland_fraction": model.postprocessing.min_gland_fraction > 0,
    }
    for key, needs in needs_gland.items():
        if needs and task != "zones":
            return f"{key}: this value needs a given gland, which only `task: zones` has."
    return None
