"""One converted case to the arrays that a network trains on and predicts from."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from safetensors.numpy import save

from prostaflow.engine.step import Step
from prostaflow.imaging.settings import Preparation
from prostaflow.imaging.tasks import Region
from prostaflow.steps.array_files import write_array
from prostaflow.steps.fit import fitted_preparation

if TYPE_CHECKING:
    from prostaflow.imaging.views import View

ARRAYS, TARGET = "inputs.safetensors", "target.npy"


@dataclass(frozen=True)
class Scan:
    """With its channels, all that a prediction may read of a case."""

    image: str
    gland: str | None
    fitted: str | None

    def view(self, preparation: Preparation | None) -> "View":
        from prostaflow.imaging.formats.nifti import read_nifti
        from prostaflow.imaging.views import view_of

        gland = read_nifti(Path(self.gland)).voxels if self.gland else None
        return view_of(
            read_nifti(Path(self.image)), gland, preparation and fitted_preparation(preparation, self.fitted)
        )


@dataclass(frozen=True)
class Inputs(Scan):
    mask: str | None = None
    """The reference, if the case is to have a target."""
    channels: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Settings:
    preparation: Preparation | None
    learned: tuple[Region, ...]


def run(inputs: Inputs, settings: Settings, out: Path) -> None:
    from prostaflow.imaging.formats.nifti import read_nifti

    view = inputs.view(settings.preparation)
    (out / ARRAYS).write_bytes(save(view.inputs([read_nifti(Path(path)).voxels for path in inputs.channels])))
    # The reference is read last, so nothing that inference sees can depend on it.
    if inputs.mask:
        mask = read_nifti(Path(inputs.mask)).voxels
        write_array(out / TARGET, view.target([region.within(mask) for region in settings.learned]))


STEP = Step("prepare", run)
