"""Somebody else's mask of one case, on the scan's grid and with the task's numbers."""

from dataclasses import dataclass, replace
from pathlib import Path

from prostaflow.engine.step import Step
from prostaflow.imaging.tasks import Task


@dataclass(frozen=True)
class Inputs:
    prediction: str
    scan: str
    """As it was given, for a DICOM mask to refer to. `image` is its conversion."""
    image: str


@dataclass(frozen=True)
class Settings:
    task: Task
    labels: dict[str, list[int | str]]
    series: str | None
    mask_grid: str
    mask_gaps: str
    dicom_gaps: str
    reverse_masks: bool
    ignore_dicom_references: bool


def run(inputs: Inputs, settings: Settings, out: Path) -> None:
    from prostaflow.imaging.formats.nifti import read_nifti, write_nifti
    from prostaflow.imaging.mask_files import MaskRules, Scan, read_mask
    from prostaflow.imaging.masks import predicted_regions

    scan = Scan(read_nifti(Path(inputs.image)), Path(inputs.scan), settings.series)
    rules = MaskRules(settings.mask_grid, settings.mask_gaps, settings.ignore_dicom_references)
    mask = read_mask(Path(inputs.prediction), scan, rules)
    if mask.contents.is_dicom:
        mask = replace(mask, rules=replace(rules, gaps=settings.dicom_gaps))
    labels = predicted_regions(mask, settings.labels, settings.task)
    write_nifti(scan.volume.holding(labels[::-1] if settings.reverse_masks else labels), out / "prediction.nii.gz")


STEP = Step("outside", run)
