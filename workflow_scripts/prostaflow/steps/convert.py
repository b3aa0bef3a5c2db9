"""One case's scanner files to NIfTI, with its masks on the image's grid."""

import json
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from prostaflow.engine.step import Step
from prostaflow.engine.tickets import Job
from prostaflow.engine.typed import ONLY_IF_SET
from prostaflow.imaging.labels import numbered, zone_labels
from prostaflow.imaging.tasks import GLAND, OWN_REGIONS, ZONES, task_named
from prostaflow.steps.array_files import write_array
from prostaflow.study.case_table import FILE_COLUMNS

if TYPE_CHECKING:
    from prostaflow.study.cohorts import Cohort
    from prostaflow.study.study import StudyData


@dataclass(frozen=True)
class Inputs:
    """By the columns of a case table."""

    image: str
    mask: str | None = None
    gland: str | None = None
    pz: str | None = None
    cg: str | None = None
    regions: dict[str, str] = field(default_factory=dict)
    """The columns of a user's own."""

    @classmethod
    def of(cls, files: dict[str, str]) -> "Inputs":
        own = {column: path for column, path in files.items() if column not in FILE_COLUMNS}
        return cls(**{column: path for column, path in files.items() if column not in own}, regions=own)


@dataclass(frozen=True)
class Settings:
    has_zones: bool
    labels: dict[str, list[int | str]]
    channel: int | None
    reverse_masks: bool
    mask_grid: str
    mask_gaps: str
    ignore_dicom_references: bool
    any_contrast: bool
    series: str | None = None
    regions: tuple[str, ...] = field(default=(), metadata=ONLY_IF_SET)


def run(inputs: Inputs, settings: Settings, out: Path) -> None:
    from prostaflow.checking.measurements import measure_mask
    from prostaflow.imaging.fingerprints import fingerprint
    from prostaflow.imaging.formats.nifti import write_nifti
    from prostaflow.imaging.mask_files import MaskRules, Scan
    from prostaflow.imaging.masks import read_own_regions, read_regions
    from prostaflow.imaging.padding import without_padding
    from prostaflow.imaging.previews import preview
    from prostaflow.imaging.reading import read_scan

    given = {column: getattr(inputs, column) for column in FILE_COLUMNS} | inputs.regions
    files = {column: Path(path) for column, path in given.items() if path}
    image = read_scan(files["image"], settings.series, settings.channel, must_be_t2=not settings.any_contrast)
    scan = Scan(image, files["image"], settings.series)
    rules = MaskRules(settings.mask_grid, settings.mask_gaps, settings.ignore_dicom_references)
    if settings.regions:
        task = task_named(OWN_REGIONS, settings.regions)
        labels = numbered(read_own_regions(files, settings.labels, settings.regions, scan, rules))
    else:
        task = ZONES if settings.has_zones else GLAND
        regions = read_regions(files, settings.labels, scan, rules, settings.has_zones)
        labels = zone_labels(regions["gland"], regions["cg"]) if task.zones else regions["gland"].astype(np.uint8)
    order = np.s_[::-1] if settings.reverse_masks else np.s_[:]
    mask = image.holding(labels[order])
    if task.zones:
        write_nifti(image.holding(regions["gland"][order].astype(np.uint8)), out / "gland.nii.gz")
    write_nifti(image, out / "image.nii.gz")
    write_nifti(mask, out / "mask.nii.gz")
    image = image.holding(without_padding(image.voxels)[0])
    write_array(out / "fingerprint.npy", fingerprint(image, mask.voxels))
    write_array(out / "preview.npy", preview(image, mask.voxels))
    (out / "case.json").write_text(json.dumps(vars(measure_mask(image, mask.voxels, task))) + "\n")


STEP = Step("convert", run)


def job(study: "StudyData", cohort: "Cohort") -> Job:
    given = cohort.settings
    shared = Settings(
        has_zones=bool(cohort.task.zones),
        labels=cohort.labels,
        channel=cohort.channel,
        regions=cohort.task.own_regions,
        **given.model_dump(
            include={"reverse_masks", "mask_grid", "mask_gaps", "ignore_dicom_references", "any_contrast"}
        ),
    )
    names = ["image.nii.gz", "mask.nii.gz", "case.json", "fingerprint.npy", "preview.npy"]
    if shared.has_zones:
        names.append("gland.nii.gz")
    units = []
    for case in cohort.cases:
        settings = replace(shared, series=case.series) if case.series else shared
        outputs = {name: study.converted(case, name) for name in names}
        units.append(STEP.unit(Inputs.of(case.files), settings, outputs, str(case)))
    return Job(f"convert/{cohort.name}", [f"phantoms/{cohort.name}"] if cohort.is_synthetic else [], units)
