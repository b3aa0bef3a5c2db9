"""The scans and masks below a folder."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from prostaflow.engine.sources import files_below
from prostaflow.errors import UserError
from prostaflow.imaging.formats.dicom import stack_series
from prostaflow.imaging.formats.dicom_files import identifiers, read_header, without, without_value_warnings
from prostaflow.imaging.formats.dicom_frames import DicomFile
from prostaflow.imaging.formats.dicom_series import Series, image_series, is_drawing
from prostaflow.imaging.formats.names import is_volume_file
from prostaflow.imaging.reading import read_volume, refusals_naming
from prostaflow.imaging.volume import Volume
from prostaflow.study.spelling import is_placeholder

MAX_FILES = 1_000_000
_MAX_MASK_VALUES = 8
_OTHER_CONTRAST = re.compile(r"(?<![a-z])(adc|dwi|dce|t1w?|hbv|bval|sag|cor)(?![a-z])", re.IGNORECASE)


@dataclass(eq=False)
class Found:
    path: Path
    is_mask: bool
    description: str
    grid: Volume | None = None
    """Its geometry, with no voxels to speak of. A SEG or RTSTRUCT has none."""
    labels: list[int | str] = field(default_factory=list)
    """A mask's numbers, or the names of its structures."""
    series: str = ""
    """What the `series` column must say, where the folder holds several."""
    uids: set[str] = field(default_factory=set)
    """A DICOM image's series, or those that a mask refers to."""
    person: str = ""
    """The DICOM patient id, which is compared and never written."""
    is_other_contrast: bool = False


@without_value_warnings()
def survey(folder: Path) -> list[Found | str]:
    """Each scan and mask; or, for what cannot be read, why not."""
    return list(_survey(folder))


def _survey(folder: Path) -> Iterator[Found | str]:
    by_series: dict[str, list[Path]] = defaultdict(list)
    for path in map(Path, files_below(str(folder), MAX_FILES)):
        if any(part.startswith(".") for part in path.relative_to(folder).parts):
            continue
        try:
            if is_volume_file(path):
                yield _volume_file(path)
            elif file := _dicom_file(path):
                if is_drawing(file):
                    yield _drawing(path, file)
                elif "Rows" in file.dataset:
                    by_series[file.dataset.get("SeriesInstanceUID", "")].append(path)
        except UserError as error:
            yield str(error)
    yield from _all_series(by_series)


def _all_series(by_series: dict[str, list[Path]]) -> Iterator[Found | str]:
    # Only their paths were kept, as a large export's headers would not fit in memory.
    found = []
    series_below: Counter[Path] = Counter()
    numbers_below: Counter[tuple[Path, str]] = Counter()
    for paths in by_series.values():
        (series,) = image_series(filter(None, map(_dicom_file, paths)))
        number, folders = series.tag("SeriesNumber"), {folder for path in paths for folder in path.parents}
        series_below.update(folders)
        numbers_below.update((folder, number) for folder in folders)
        try:
            found.append((_series(Path(os.path.commonpath(paths)), series), number))
        except UserError as error:
            yield f"{error} It is series {series}."
    for each, number in found:
        if series_below[each.path] > 1:
            each.series = number if number and numbers_below[each.path, number] == 1 else min(each.uids)
        yield each


def _dicom_file(path: Path) -> DicomFile | None:
    with refusals_naming(path):
        dataset = read_header(path)
        return None if dataset is None else DicomFile(dataset, without(identifiers([dataset]), path.name))


def _volume_file(path: Path) -> Found:
    # A 4D scan is listed too: the check then asks for its channel.
    found = _measured(path, read_volume(path, channel=0))
    found.is_other_contrast = bool(_OTHER_CONTRAST.search(path.name))
    return found


def _series(home: Path, series: Series) -> Found:
    with refusals_naming(home):
        found = _measured(home, stack_series(series))
    found.description, found.uids = f"series {series}", {series.tag("SeriesInstanceUID")}
    found.person = "" if is_placeholder(series.tag("PatientID")) else series.tag("PatientID")
    found.is_other_contrast = not series.is_axial_t2
    return found


def _measured(path: Path, volume: Volume) -> Found:
    grid = volume.holding(np.broadcast_to(False, volume.voxels.shape))
    # A scan's middle slice settles it, which spares sorting all of its voxels.
    is_mask = all(
        len(np.unique(part.round(2))) <= _MAX_MASK_VALUES
        for part in (volume.voxels[len(grid.voxels) // 2], volume.voxels)
    )
    labels = np.unique(volume.voxels[volume.voxels > 0.5].round()).astype(int).tolist() if is_mask else []
    return Found(path, is_mask, volume.describe(), grid, labels)


def _drawing(path: Path, file: DicomFile) -> Found:
    dataset = file.dataset
    names = [item.get("SegmentLabel") for item in dataset.get("SegmentSequence", []) if item.SegmentNumber]
    names += [item.get("ROIName") for item in dataset.get("StructureSetROISequence", [])]
    references = ("ReferencedSeriesSequence", "ReferencedFrameOfReferenceSequence")
    items = [item for keyword in references for item in dataset.get(keyword, [])]
    uids = {element.value for item in items for element in item.iterall() if element.keyword == "SeriesInstanceUID"}
    labels = [without(identifiers([dataset]), name or "") for name in names]
    return Found(path, True, str(dataset.get("Modality")), labels=[*labels], uids=uids)
