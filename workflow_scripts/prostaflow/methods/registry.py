"""Every method. The first that takes a study's entry for its own gets it."""

from collections.abc import Mapping
from pathlib import Path

from prostaflow.errors import UserError
from prostaflow.imaging.tasks import Task
from prostaflow.learning.recipes import RECIPES
from prostaflow.methods.cascade import Cascade
from prostaflow.methods.network import TrainedNetwork
from prostaflow.methods.nnunet import NnUnet
from prostaflow.methods.outside import OutsidePredictions
from prostaflow.methods.whole_gland import WholeGland
from prostaflow.study.method import Method
from prostaflow.study.validation import suggest

METHODS: tuple[type[Method], ...] = (OutsidePredictions, WholeGland, NnUnet, Cascade, TrainedNetwork)
RECIPE_NAMES = [*RECIPES, *(kind.recipe_name for kind in METHODS if hasattr(kind, "recipe_name"))]


def resolve_method(name: str, given: Mapping[str, object], task: Task, folder: Path) -> Method:
    for kind in METHODS:
        if method := kind.resolve(name, given, task, folder):
            return method
    recipe = str(given.get("recipe", ""))
    problem = f"no recipe is named `{recipe}`" if recipe else "this key is required, unless the model has `predictions`"
    raise UserError(f"models.{name}.recipe: {problem}. {suggest(recipe, RECIPE_NAMES)}")
