"""A model's settings: its recipe's defaults under the study's overrides, checked and sorted by the step using them."""

from dataclasses import asdict, dataclass, fields, replace
from functools import cache
from typing import Any

from pydantic import TypeAdapter, ValidationError

from prostaflow.errors import UserError
from prostaflow.imaging.settings import Postprocessing, Preparation
from prostaflow.learning.recipes import OWN_SETTINGS, RECIPES, WHOLE_GLAND, Recipe, default_settings
from prostaflow.learning.settings import Augmentation, Network, Pretraining, Scale, Training, crop_side
from prostaflow.study.validation import explain, suggest

SETTING_GROUPS = {
    "scale": Scale,
    "preparation": Preparation,
    "network": Network,
    "training": Training,
    "pretraining": Pretraining,
    "augmentation": Augmentation,
    "postprocessing": Postprocessing,
}
_adapter = cache(TypeAdapter)


@dataclass(frozen=True)
class Model:
    recipe_name: str
    task: str
    scale: Scale
    preparation: Preparation
    network: Network
    training: Training
    pretraining: Pretraining
    augmentation: Augmentation
    postprocessing: Postprocessing
    gland_stage: "Model | None" = None
    """In a cascade, the network that finds the gland for this one to split."""

    @property
    def first_stage(self) -> "Model":
        return self.gland_stage or self

    @property
    def recipe(self) -> Recipe:
        return RECIPES[self.recipe_name]

    @property
    def training_side(self) -> int:
        return crop_side(self.preparation.size, self.augmentation.crop, self.network.depth)

    @property
    def test_side(self) -> int | None:
        """None for the whole frame."""
        return self.training_side if self.augmentation.crop_at_test else None

    def flat_settings(self) -> dict[str, Any]:
        return {key: value for group in SETTING_GROUPS for key, value in asdict(getattr(self, group)).items()}

    def for_pretraining(self) -> "Model":
        """The same network, set to find the whole gland in an unmasked image."""
        epochs = self.pretraining.pretrain_epochs or self.training.epochs
        return replace(
            self,
            task="gland",
            preparation=replace(self.preparation, gland_use="none"),
            training=replace(self.training, epochs=epochs, slices=self.pretraining.pretrain_slices),
            pretraining=Pretraining(),
            postprocessing=replace(self.postprocessing, min_gland_fraction=0.0),
        )


def resolve_model(name: str, given: dict[str, Any], task: str) -> Model | None:
    """None for the control that has no network."""
    if task == "cascade":
        return _resolve_cascade(name, given)
    overrides = dict(given)
    recipe_name, recipes = str(overrides.pop("recipe", "")), [*RECIPES, WHOLE_GLAND]
    if recipe_name not in recipes:
        problem = f"no recipe is named `{recipe_name}`" if recipe_name else "this key is required"
        raise UserError(f"models.{name}.recipe: {problem}. {suggest(recipe_name, recipes)}")
    recipe = RECIPES.get(recipe_name)
    if task not in (recipe.tasks if recipe else ["zones"]):
        raise UserError(f"models.{name}.recipe: `{recipe_name}` needs a given gland, which only `task: zones` has.")
    known = [field.name for group in SETTING_GROUPS.values() for field in fields(group)]
    for key in overrides:
        if key not in known:
            raise UserError(f"models.{name}: unknown key `{key}`. {suggest(str(key), known)}")
        if recipe is None or OWN_SETTINGS.get(key, recipe.architecture) != recipe.architecture:
            raise UserError(f"models.{name}.{key}: `{recipe_name}` has no use for this setting. Remove it.")
    if recipe is None:
        return None
    try:
        values = default_settings(recipe, task, _adapter(Scale).validate_python(overrides).budget) | overrides
        groups = {label: _adapter(group).validate_python(values) for label, group in SETTING_GROUPS.items()}
    except ValidationError as error:
        raise explain(error, ("models", name)) from error
    model = Model(recipe_name, task, **groups)
    if conflict := _size_conflict(model) or _conflict(model) or _unused(model, overrides):
        raise UserError(f"models.{name}.{conflict}")
    return model


def _resolve_cascade(name: str, given: dict[str, Any]) -> Model | None:
    shared = {key: value for key, value in given.items() if key not in ("gland_stage", "zones_stage")}
    own = {}
    for task in ("gland", "zones"):
        own[task] = given.get(f"{task}_stage") or {}
        if not isinstance(own[task], dict) or "recipe" in own[task] or "backend" in own[task]:
            raise UserError(
                f"models.{name}.{task}_stage: expected settings, such as {{epochs: 5}}, but no `recipe` or `backend`."
            )
    if any(key.startswith("pretrain") for key in map(str, own["zones"])):
        raise UserError(f"models.{name}.zones_stage: only a cascade's gland stage can be pre-trained.")
    gland = resolve_model(name, shared | own["gland"], "gland")
    unaided = {key: value for key, value in shared.items() if not str(key).startswith("pretrain")}
    zones = resolve_model(name, unaided | own["zones"], "zones")
    return zones and replace(zones, gland_stage=gland)


def _size_conflict(model: Model) -> str | None:
    size, network = model.preparation.size, model.network
    unit = 2**network.depth
    if size < unit or (model.test_side or size) % unit:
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
        if needs and model.task != "zones":
            return f"{key}: this value needs a given gland, which only `task: zones` has."
    return None


def _unused(model: Model, overrides: dict[str, Any]) -> str | None:
    for key in ("pixel_mm", "slice_mm"):
        if key in overrides and model.preparation.fit_to_cohort:
            return f"{key}: it is taken from the training cases. To set it, add `fit_to_cohort: false`."
    return None
