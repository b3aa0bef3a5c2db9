"""One further channel of one case, on its T2's grid."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from prostaflow.engine.step import Step
from prostaflow.engine.tickets import Job
from prostaflow.imaging.channels import Part, read_channel, require_covered

if TYPE_CHECKING:
    from prostaflow.study.cohorts import Case
    from prostaflow.study.study import StudyData


@dataclass(frozen=True)
class Inputs:
    source: str
    scan: str
    """The T2 as it was given, for its DICOM header. `image` is its conversion."""
    image: str
    mask: str
    """It can refuse the channel, and changes nothing in it."""


@dataclass(frozen=True)
class Settings:
    name: str
    part: Part
    scans_series: str | None
    ignore_dicom_references: bool


def run(inputs: Inputs, settings: Settings, out: Path) -> None:
    from prostaflow.imaging.formats.nifti import read_nifti, write_nifti
    from prostaflow.imaging.mask_files import Scan

    source, scan = Path(inputs.source), Scan(read_nifti(Path(inputs.image)), Path(inputs.scan), settings.scans_series)
    channel = read_channel(settings.name, source, settings.part, scan, not settings.ignore_dicom_references)
    remedy = "Give one that does, or list the case under the cohort's `exclude`."
    require_covered(source, channel, read_nifti(Path(inputs.mask)).voxels > 0, remedy)
    write_nifti(scan.volume.holding(channel), out / "channel.nii.gz")


STEP = Step("channel", run)


def job(study: "StudyData", cohort: str, cases: "list[Case]") -> Job:
    """It has no units if no model sees a further channel."""
    units, ignores = [], study.cohorts[cohort].settings.ignore_dicom_references
    for case in cases:
        for name, given in case.channels.items():
            inputs = Inputs(given.path, case.files["image"], study.image(case), study.mask(case))
            outputs = {"channel.nii.gz": study.paths.channel(cohort, case.id, name)}
            units.append(
                STEP.unit(inputs, Settings(name, given.part, case.series, ignores), outputs, f"{case}, {name}")
            )
    return Job(f"channels/{cohort}", [f"convert/{cohort}"], units)
