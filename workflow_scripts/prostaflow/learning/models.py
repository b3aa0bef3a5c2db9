"""One network's settings, and the parts of them that training, inference and a model's folder each take."""

from dataclasses import asdict, dataclass, field, replace
from importlib import import_module
from types import ModuleType

from prostaflow.engine.typed import ONLY_IF_SET
from prostaflow.imaging.settings import Postprocessing, Preparation
from prostaflow.imaging.tasks import GLAND, T2, Task
from prostaflow.learning.network_code import network_code
from prostaflow.learning.own_code import OwnCode
from prostaflow.learning.recipes import RECIPES, Recipe
from prostaflow.learning.settings import Augmentation, Network, Pretraining, Scale, Sources, Training, crop_side

FORMAT = 1
DESCRIPTION, WEIGHTS, CODE = "model.json", "weights.safetensors", "code"
# A cascade's first network. Its description is the `gland_stage` of the second's.
GLAND_WEIGHTS, GLAND_CODE = "gland.safetensors", "gland_code"
SETTING_GROUPS = {
    "sources": Sources,
    "scale": Scale,
    "preparation": Preparation,
    "network": Network,
    "training": Training,
    "pretraining": Pretraining,
    "augmentation": Augmentation,
    "postprocessing": Postprocessing,
}


@dataclass(frozen=True, kw_only=True)
class Blueprint:
    """What it takes to build a network. It names the modules, so that keys can cover them."""

    engine: str
    architecture: str
    """A module of prostaflow's, or a file of `own_code`."""
    network: Network
    own_code: OwnCode | None = field(default=None, metadata=ONLY_IF_SET)

    @property
    def has_own_architecture(self) -> bool:
        return bool(self.own_code and self.own_code.architecture)

    def modules(self) -> list[str]:
        ours = [] if self.has_own_architecture else [self.architecture]
        return [self.engine, *ours, *(self.own_code.imports if self.own_code else ()), self.network.backend]

    def load_architecture(self) -> ModuleType:
        if self.own_code and self.own_code.architecture:
            return self.own_code.load(self.own_code.architecture, defining="build")
        return import_module(self.architecture)


@dataclass(frozen=True, kw_only=True)
class InferenceSettings(Blueprint):
    test_side: int | None
    """Of the central crop that is predicted; None for the whole frame."""
    mirror: bool


@dataclass(frozen=True, kw_only=True)
class TrainingSettings(Blueprint):
    training: Training
    augmentation: Augmentation
    window_px: int | None
    """Of what training cuts from a `scan` frame."""
    seed: list[int]
    network_code: str | None = None
    """None in what release 0.1.0 stored."""


@dataclass(frozen=True, kw_only=True)
class Usage:
    """What every model.json says, whichever method trained the model."""

    format: int = FORMAT
    recipe: str
    task: str
    regions: tuple[str, ...] = field(default=(), metadata=ONLY_IF_SET)
    channels: tuple[str, ...] = field(default=(T2,), metadata=ONLY_IF_SET)


@dataclass(frozen=True, kw_only=True)
class Description(Usage, TrainingSettings, InferenceSettings):
    """model.json: all that it takes, beside the weights, to use a network."""

    pretrained: bool = False
    preparation: Preparation
    postprocessing: Postprocessing
    gland_stage: "Description | None" = None

    @property
    def training_side(self) -> int:
        return self.window_px or crop_side(self.preparation.size, self.augmentation.crop, self.network.depth)

    @property
    def input_channels(self) -> dict[str, int]:
        """Of its prepared arrays."""
        preparation = self.preparation
        slices = 0 if preparation.gland_use == "only" else 1 + 2 * preparation.neighbours
        return {"image": slices * len(self.channels), "hints": 2 if preparation.gland_is_input else 0}


@dataclass(frozen=True)
class Model:
    recipe_name: str
    task: Task
    sources: Sources
    scale: Scale
    preparation: Preparation
    network: Network
    training: Training
    pretraining: Pretraining
    augmentation: Augmentation
    postprocessing: Postprocessing
    own_code: OwnCode | None = None
    first_weights: str | None = None
    """The file within `start_from`."""

    @property
    def recipe(self) -> Recipe:
        return RECIPES[self.recipe_name]

    @property
    def channels(self) -> tuple[str, ...]:
        return self.sources.channels

    @property
    def framework(self) -> str:
        return (self.own_code and self.own_code.framework) or self.recipe.framework

    @property
    def architecture(self) -> str:
        return (self.own_code and self.own_code.architecture) or self.recipe.architecture_module

    @property
    def training_side(self) -> int:
        return crop_side(self.preparation.size, self.augmentation.crop, self.network.depth)

    def flat_settings(self) -> dict[str, object]:
        flat = {key: value for group in SETTING_GROUPS for key, value in asdict(getattr(self, group)).items()}
        return {key: value for key, value in flat.items() if key != "outputs"}

    def _blueprint(self) -> Blueprint:
        return Blueprint(
            engine=f"prostaflow.learning.{self.framework}.engine",
            architecture=self.architecture,
            network=self.network,
            own_code=self.own_code.bare() if self.own_code else None,
        )

    def inference_settings(self) -> InferenceSettings:
        return InferenceSettings(
            **vars(self._blueprint()),
            test_side=self.training_side if self.augmentation.crop_at_test else None,
            mirror=self.augmentation.mirror_at_test,
        )

    def training_settings(self, seed: list[int]) -> TrainingSettings:
        return TrainingSettings(
            **vars(self._blueprint()),
            training=self.training,
            augmentation=self.augmentation,
            window_px=self.preparation.size if self.preparation.frame == "scan" else None,
            seed=seed,
            network_code=network_code(self.architecture, self.own_code),
        )

    def description(self, seed: list[int]) -> Description:
        settings = vars(self.training_settings(seed)) | vars(self.inference_settings())
        settings["own_code"] = self.own_code  # as it was written
        return Description(
            **settings,
            recipe=self.recipe_name,
            task=self.task.name,
            regions=self.task.own_regions,
            channels=self.channels,
            pretrained=bool(self.pretraining.pretrain or self.first_weights),
            preparation=self.preparation,
            postprocessing=self.postprocessing,
        )

    def for_pretraining(self) -> "Model":
        """The same network, set to find the whole gland in an unmasked image."""
        epochs = self.pretraining.pretrain_epochs or self.training.epochs
        return replace(
            self,
            task=GLAND,
            preparation=replace(self.preparation, gland_use="none"),
            training=replace(self.training, epochs=epochs, slices=self.pretraining.pretrain_slices),
            pretraining=Pretraining(),
            postprocessing=replace(self.postprocessing, min_gland_fraction=0.0),
        )
