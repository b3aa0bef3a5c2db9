"""A model's settings: its recipe's defaults under the study's overrides, checked and sorted by the step using them."""

import json
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import fields, replace
from functools import cache
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from prostaflow.errors import UserError
from prostaflow.imaging.labels import is_symmetric, names_a_side
from prostaflow.imaging.tasks import Task
from prostaflow.learning.models import SETTING_GROUPS, Model
from prostaflow.learning.recipes import OWN_SETTINGS, RECIPES, default_settings, for_fine_tuning, for_own_architecture
from prostaflow.learning.settings import Scale, Sources
from prostaflow.study.case_table import FILE_COLUMNS
from prostaflow.study.fine_tuning import Start
from prostaflow.study.own_files import read_own_code
from prostaflow.study.validation import explain, suggest

_adapter = cache(TypeAdapter)
_OF_THE_USUAL_LOSS = ("cross_entropy", "dice_over", "dice_smoothing")


def resolve_model(name: str, given: Mapping[str, object], task: Task, folder: Path = Path()) -> Model:
    """`given` names one of the recipes. Its paths are relative to `folder`."""
    recipe = RECIPES[str(given["recipe"])]
    reads_all = "architecture" in given
    check_keys(
        name, given, task, recipe.tasks, lambda key: reads_all or OWN_SETTINGS.get(key) in (None, recipe.architecture)
    )
    try:
        return _resolved(dict(given), task, folder)
    except ValidationError as error:
        raise explain(error, ("models", name)) from error
    except UserError as error:
        raise UserError(f"models.{name}.{error}") from error


def _resolved(overrides: dict[str, object], task: Task, folder: Path) -> Model:
    recipe = RECIPES[recipe_name := str(overrides.pop("recipe"))]
    if "channels" in overrides:
        overrides["channels"] = channel_names(overrides["channels"], task)
    sources, scale = (_adapter(group).validate_python(overrides) for group in (Sources, Scale))
    _refuse_a_name_as_architecture(sources.architecture)
    has_own_code = sources.architecture is not None or sources.loss is not None
    own_code = read_own_code(folder, sources.architecture, sources.loss) if has_own_code else None
    start = None if sources.start_from is None else Start(folder, sources.start_from, task)
    values = default_settings(recipe, task.name, scale.budget)
    if own_code and own_code.framework:
        values |= for_own_architecture(values, own_code.framework)
    if not may_mirror(task):
        values |= {"flip": False, "mirror_at_test": False}
    if start:
        values |= for_fine_tuning(values) | start.settings()
    values |= overrides | {"outputs": len(task.learned)}
    model = Model(
        recipe_name, task, **{key: _adapter(each).validate_python(values) for key, each in SETTING_GROUPS.items()}
    )
    model = replace(model, own_code=own_code, first_weights=start.weights if start else None)
    if start:
        start.require_match(model, overrides)
    if conflict := _size_conflict(model) or _conflict(model) or _regions_conflict(model) or _unused(model, overrides):
        raise UserError(conflict)
    return model


def _refuse_a_name_as_architecture(typed: str | None) -> None:
    if typed is not None and re.fullmatch(r"[\w +-]*", typed):
        raise UserError(
            f"architecture: this key takes a Python file of your own, such as nets/mine.py, and `{typed}` is none. "
            f"For one of prostaflow's networks, remove it and set `recipe` to one of: {', '.join(RECIPES)}."
        )


def changed_settings(model: Model) -> dict[str, tuple[object, object]]:
    """Each that differs from its recipe's default, with that default."""
    usual = resolve_model("", {"recipe": model.recipe_name}, model.task).flat_settings()
    return {key: (value, usual[key]) for key, value in model.flat_settings().items() if value != usual[key]}


def channel_names(given: object, task: Task) -> list[str]:
    names = [str(name).lower() for name in (given if isinstance(given, list | tuple) else [given])]
    for name in names:
        if not re.fullmatch(r"\w{1,50}", name) or name in (*FILE_COLUMNS, *task.own_regions) or names.count(name) > 1:
            raise UserError(
                f"channels: {name!r} cannot be one. List each once, by a name of letters, digits and `_`, as in "
                "[t2, adc]. `t2` is a case's `image`."
            )
    return names


def may_mirror(task: Task) -> bool:
    """Mirroring would turn a left region into a right one, whatever it is called."""
    return all(map(is_symmetric, task.own_regions))


def check_keys(
    name: str, given: Mapping[str, object], task: Task, tasks: Collection[str], uses: Callable[[str], bool]
) -> None:
    """`tasks` are those that its recipe can do, and `uses` says which settings it reads."""
    if task.name not in tasks:
        raise UserError(f"models.{name}.recipe: `{given['recipe']}` needs a given gland, which only `task: zones` has.")
    known = [field.name for group in SETTING_GROUPS.values() for field in fields(group) if field.name != "outputs"]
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
    written = model.sources.architecture or model.recipe_name
    if model.framework == "torch" and network.backend != "torch":
        return f"backend: `{written}` is written in PyTorch, so it runs only on `torch`."
    if preparation.frame == "resize_3d" and preparation.interpolation == "linear":
        return "interpolation: `frame: resize_3d` takes `nearest` or `nearest_corner`."
    if preparation.frame == "resize_3d" and (preparation.slice_mm or preparation.fit_to_cohort):
        return "frame: `resize_3d` resamples the slices itself. Set `fit_to_cohort: false` and no `slice_mm`."
    if preparation.frame == "scan" and (model.augmentation.crop < 1 or model.augmentation.crop_at_test):
        return "crop: `frame: scan` trains on windows of `size` and predicts all. Set `crop: 1, crop_at_test: false`."
    if model.training.optimiser == "muon" and model.framework != "torch":
        return f"optimiser: `muon` is for PyTorch networks, and `{written}` is written in Keras."
    if network.output == "linear" and model.training.cross_entropy and not model.sources.loss:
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


def _regions_conflict(model: Model) -> str | None:
    if model.task.own_regions and model.pretraining.pretrain:
        return "pretrain: pre-training learns the gland alone. With `task: regions`, use `start_from`."
    for region in filter(names_a_side, model.task.own_regions):
        for key in ("flip", "mirror_at_test"):
            if getattr(model.augmentation, key):
                return f"{key}: mirroring would move `{region}` to the other side. Remove this setting."
    return None


def _unused(model: Model, overrides: Mapping[str, object]) -> str | None:
    if "options" in overrides and not model.own_code:
        return "options: only your own `architecture` or `loss` reads them. Give one, or remove them."
    try:
        is_plain = json.loads(json.dumps(model.network.options, allow_nan=False)) == model.network.options
    except (TypeError, ValueError):
        is_plain = False
    if not is_plain:
        return "options: they may hold text, finite numbers, lists, and mappings with text as keys."
    for key in _OF_THE_USUAL_LOSS if model.sources.loss else ():
        if key in overrides:
            return f"{key}: your own `loss` takes the place of the one that reads this. Pass it in `options`."
    if "component_rule" in overrides and not model.postprocessing.one_component:
        return "component_rule: it chooses the one component to keep. Add `one_component: true`, or remove it."
    for key in ("pixel_mm", "slice_mm"):
        if key in overrides and model.preparation.fit_to_cohort:
            return f"{key}: it is taken from the training cases. To set it, add `fit_to_cohort: false`."
    return None
