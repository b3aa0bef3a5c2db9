"""nnU-Net's settings, and its model.json."""

from dataclasses import dataclass, field
from typing import Literal

from prostaflow.imaging.settings import Postprocessing
from prostaflow.imaging.tasks import T2, Task
from prostaflow.learning.models import Usage

NNUNET, LIBRARY, PLANS = "nnunet", "nnunetv2", "plans.json"
CITATION = "Isensee et al., nnU-Net, Nature Methods 18, 2021, doi:10.1038/s41592-020-01008-z"
# Those that decide its bytes. The last names its environment.
LIBRARIES = ["torch", "batchgeneratorsv2", "dynamic_network_architectures", "scipy", "skimage", LIBRARY]


@dataclass(frozen=True, kw_only=True)
class NnUnetSettings:
    configuration: Literal["3d_fullres", "2d"] = "3d_fullres"
    """Which of its planned networks to train."""
    preset: Literal["standard", "resenc_m", "resenc_l", "resenc_xl"] = "standard"
    """Its planner. The residual encoders need about 11, 24 and 40 GB of a GPU's memory."""
    epochs: int = field(default=1000, metadata={"ge": 1})
    """How long to train; its own default is 1,000. The last weights are the result."""
    steps_per_epoch: int = field(default=250, metadata={"ge": 1})
    """Its own default is 250."""
    batch_size: int | None = field(default=None, metadata={"ge": 1, "le": 4096})
    """In place of the planned one."""
    mirror: bool = True
    """Mirror along every axis, in training and at test. It is off for `regions` that may be left or right ones."""
    channels: tuple[str, ...] = field(default=(T2,), metadata={"min_length": 1, "max_length": 16})
    """As for any recipe."""


@dataclass(frozen=True)
class NnUnetModel:
    task: Task
    settings: NnUnetSettings

    @property
    def channels(self) -> tuple[str, ...]:
        return self.settings.channels

    @property
    def preparation(self) -> None:
        """It resamples and scales for itself."""
        return None

    @property
    def postprocessing(self) -> Postprocessing:
        return Postprocessing()


@dataclass(frozen=True, kw_only=True)
class NnUnetDescription(Usage):
    nnunet: NnUnetSettings
    seed: list[int]
    preparation: None = None
    postprocessing: Postprocessing = field(default_factory=Postprocessing)
