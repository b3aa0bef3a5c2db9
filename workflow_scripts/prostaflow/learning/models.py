"""One network's settings, and the parts of them that training, inference and a model's folder each take."""

from dataclasses import asdict, dataclass, replace

from prostaflow.imaging.settings import Postprocessing, Preparation
from prostaflow.imaging.tasks import GLAND, Task
from prostaflow.learning.network_code import network_code
from prostaflow.learning.recipes import RECIPES, Recipe
from prostaflow.learning.settings import Augmentation, Network, Pretraining, Scale, Training, crop_side

FORMAT = 1
DESCRIPTION, WEIGHTS = "model.json", "weights.safetensors"
# A cascade's first network. Its description is the `gland_stage` of the second's.
GLAND_WEIGHTS = "gland.safetensors"
SETTING_GROUPS = {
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
    """What it takes to build a network. It names the two modules, so that keys can cover them."""

    engine: str
    architecture: str
    network: Network

    def modules(self) -> list[str]:
        return [self.engine, self.architecture, self.network.backend]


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
class Description(TrainingSettings, InferenceSettings):
    """model.json: all that it takes, beside the weights, to use a model."""

    format: int = FORMAT
    recipe: str
    task: str
    pretrained: bool = False
    preparation: Preparation
    postprocessing: Postprocessing
    gland_stage: "Description | None" = None


@dataclass(frozen=True)
class Model:
    recipe_name: str
    task: Task
    scale: Scale
    preparation: Preparation
    network: Network
    training: Training
    pretraining: Pretraining
    augmentation: Augmentation
    postprocessing: Postprocessing

    @property
    def recipe(self) -> Recipe:
        return RECIPES[self.recipe_name]

    @property
    def training_side(self) -> int:
        return crop_side(self.preparation.size, self.augmentation.crop, self.network.depth)

    def flat_settings(self) -> dict[str, object]:
        return {key: value for group in SETTING_GROUPS for key, value in asdict(getattr(self, group)).items()}

    def inference_settings(self) -> InferenceSettings:
        return InferenceSettings(
            engine=self.recipe.engine_module,
            architecture=self.recipe.architecture_module,
            network=self.network,
            test_side=self.training_side if self.augmentation.crop_at_test else None,
            mirror=self.augmentation.mirror_at_test,
        )

    def training_settings(self, seed: list[int]) -> TrainingSettings:
        return TrainingSettings(
            engine=self.recipe.engine_module,
            architecture=self.recipe.architecture_module,
            network=self.network,
            training=self.training,
            augmentation=self.augmentation,
            window_px=self.preparation.size if self.preparation.frame == "scan" else None,
            seed=seed,
            network_code=network_code(self.recipe.architecture_module),
        )

    def description(self, seed: list[int]) -> Description:
        return Description(
            **vars(self.training_settings(seed)) | vars(self.inference_settings()),
            recipe=self.recipe_name,
            task=self.task.name,
            pretrained=bool(self.pretraining.pretrain),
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
