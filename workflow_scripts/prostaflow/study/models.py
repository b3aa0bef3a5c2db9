"""A model's settings: its recipe's defaults under the study's overrides, checked and sorted by the step using them."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import fields
from functools import cache

from pydantic import TypeAdapter, ValidationError

from prostaflow.errors import UserError
from prostaflow.imaging.tasks import Task
from prostaflow.learning.models import SETTING_GROUPS, Model
from prostaflow.learning.recipes import OWN_SETTINGS, RECIPES, default_settings
from prostaflow.learning.settings import Scale
from prostaflow.study.validation import explain, suggest

_adapter = cache(TypeAdapter)


def resolve_model(name: str, given: Mapping[str, object], task: Task) -> Model:
    """`given` names one of the recipes."""
    overrides = dict(given)
    recipe = RECIPES[recipe_name := str(overrides.pop("recipe"))]
    check_keys(name, given, task, recipe.tasks, lambda key: OWN_SETTINGS.get(key) in (None, recipe.architecture))
    try:
        values = default_settings(recipe, task.name, _adapter(Scale).validate_python(overrides).budget) | overrides
        groups = {label: _adapter(group).validate_python(values) for label, group in SETTING_GROUPS.items()}
    except ValidationError as error:
        raise explain(error, ("models", name)) from error
    model = Model(recipe_name, task, **groups)
    if conflict := _size_conflict(model) or _conflict(model) or _unused(model, overrides):
        raise UserError(f"models.{name}.{conflict}")
    return model


def check_keys(
    name: str, given: Mapping[str, object], task: Task, tasks: Collection[str], uses: Callable[[str], bool]
) -> None:
    """`tasks` are those that its recipe can do, and `uses` says which settings it reads."""
    if task.name not in tasks:
        raise UserError(f"models.{name}.recipe: `{given['recipe']}` needs a given gland, which only `task: zones` has.")
    known = [field.name for group in SETTING_GROUPS.values() for field in fields(group)]
    for key in (key for key in given if key != "recipe"):
        if key not in known:
            raise UserError(f"models.{name}: unknown key `{key}`. {suggest(str(key), known)}")
        if not uses(key):
            raise UserError(f"models.{name}.{key}: `{given['recipe']}` has no use for this setting. Remove it.")


def _size_conflict(model: Model) -> str | None:
    size, network = model.preparation.size, model.network
    unit = 2**network.depth
    if size < unit or (model.inference_settings().test_side or size) % unit:
        return f"size: `depth: {network.depth}` needs a multiple of {unit}, but found {size}. Change one of them."
    if model.training.batch_size % network.stack:
        return f"batch_size: it counts slices, so with `stack: {network.stack}` it must be a multiple of that."
    if model.recipe.architecture == "pix2pix" and model.training_side < 2**network.discriminator_depth:
        return f"discriminator_depth: a crop of {model.training_side} pixels cannot be halved that often. Lower it."
    return None


def _conflict(model: Model) -> str | None:
    preparation, network = model.preparation, model.network
    if model.recipe.framework == "torch" and network.backend != "torch":
        return f"backend: `{model.recipe_name}` is written in PyTorch, so it runs only on `torch`."
    if preparation.frame == "resize_3d" and preparation.interpolation == "linear":
        return "interpolation: `frame: resize_3d` takes `nearest` or `nearest_corner`."
    if preparation.frame == "resize_3d" and (preparation.slice_mm or preparation.fit_to_cohort):
        return "frame: `resize_3d` resamples the slices itself. Set `fit_to_cohort: false` and no `slice_mm`."
    if preparation.frame == "scan" and (model.augmentation.crop < 1 or model.augmentation.crop_at_test):
        return "crop: `frame: scan` trains on windows of `size` and predicts all. Set `crop: 1, crop_at_test: false`."
    if model.training.optimiser == "muon" and model.recipe.framework != "torch":
        return f"optimiser: `muon` is for PyTorch networks, and `{model.recipe_name}` is written in Keras."
    if network.output == "linear" and model.training.cross_entropy:
        return "output: cross-entropy needs `sigmoid`. Set `cross_entropy: 0`."
    if model.pretraining.pretrain and (preparation.frame == "gland" or preparation.gland_is_input):
        return "pretrain: pre-training learns to find the gland, so it cannot serve a network that is shown the gland."
    needs_gland = {
        "frame": preparation.frame == "gland",
        "gland_use": preparation.gland_use != "none",
        "min_gland_fraction": model.postprocessing.min_gland_fraction > 0,
    }
    for key, needs in needs_gland.items():
        if needs and not model.task.is_given_gland:
            return f"{key}: this value needs a given gland, which only `task: zones` has."
    return None


def _unused(model: Model, overrides: Mapping[str, object]) -> str | None:
    for key in ("pixel_mm", "slice_mm"):
        if key in overrides and model.preparation.fit_to_cohort:
            return f"{key}: it is taken from the training cases. To set it, add `fit_to_cohort: false`."
    return None
