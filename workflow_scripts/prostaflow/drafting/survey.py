"""The scans and masks below a folder."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from prostaflow.engine.sources import NRRD_SUFFIXES, files_below
from prostaflow.errors import UserError
from prostaflow.imaging.contrasts import other_contrast
from prostaflow.imaging.formats.dicom import stack_series
from prostaflow.imaging.formats.dicom_files import (
    dicom_files,
    identifiers,
    read_header,
    without,
    without_value_warnings,
)
from prostaflow.imaging.formats.dicom_frames import DicomFile
from prostaflow.imaging.formats.dicom_masks import drawing
from prostaflow.imaging.formats.dicom_series import Series, image_series, is_drawing
from prostaflow.imaging.formats.names import is_data_of_pair, is_volume_file, is_zip
from prostaflow.imaging.mask_contents import label_map
from prostaflow.imaging.mask_files import read_contents
from prostaflow.imaging.reading import read_volume, refusals_naming
from prostaflow.imaging.volume import Volume
from prostaflow.study.spelling import is_placeholder, words

MAX_FILES = 1_000_000
# A mask of many organs has more values than a few, but neighbours mostly share theirs.
_FEW_VALUES, _MOST_VALUES, _MOST_CHANGES = 8, 128, 0.2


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
    volume_ml: float | None = None
    """Of all of a mask's labels, if it has a grid."""
    may_be_part: bool = False
    """Whether a mask may be cropped."""

    @property
    def names(self) -> list[str]:
        return [label for label in self.labels if isinstance(label, str)]


@without_value_warnings()
def survey(folder: Path) -> list[Found | str]:
    """Each scan and mask; or, for what cannot be read, why not."""
    return list(_survey(folder))


def _survey(folder: Path) -> Iterator[Found | str]:
    by_series: dict[str, list[Path]] = defaultdict(list)
    for path in map(Path, files_below(str(folder), MAX_FILES, follow_links=True)):
        if any(part.startswith(".") for part in path.relative_to(folder).parts) or is_data_of_pair(path):
            continue
        try:
            if is_volume_file(path):
                yield _volume_file(path)
            elif is_zip(path):
                yield from _zipped(path)
            elif file := _dicom_file(path):
                if is_drawing(file):
                    yield _drawing(path, file)
                elif "Rows" in file.dataset:
                    by_series[file.dataset.get("SeriesInstanceUID", "")].append(path)
        except UserError as error:
            yield str(error)
    yield from _all_series(list(_with_lone_slices_joined(by_series)))


def _with_lone_slices_joined(by_series: dict[str, list[Path]]) -> Iterator[list[Path]]:
    """Slices with a series UID each lie in one folder, or in a folder each within one."""
    lone = [paths[0] for paths in by_series.values() if len(paths) == 1]
    yield from (paths for paths in by_series.values() if len(paths) > 1)
    neighbours = Counter(path.parent for path in lone)
    groups = defaultdict(list)
    for path in lone:
        groups[path.parent if neighbours[path.parent] > 1 else path.parent.parent].append(path)
    yield from groups.values()


def _all_series(groups: Sequence[list[Path]]) -> Iterator[Found | str]:
    # Only their paths were kept, as a large export's headers would not fit in memory.
    found = []
    series_below: Counter[Path] = Counter()
    numbers_below: Counter[tuple[Path, str]] = Counter()
    for group in groups:
        for series in image_series(filter(None, map(_dicom_file, group))):
            paths = [Path(str(file.dataset.filename)) for file in series.files]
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


def _zipped(path: Path) -> Iterator[Found | str]:
    with refusals_naming(path):
        files = dicom_files(path)
    yield from (_drawing(path, file) for file in files if is_drawing(file))
    all_series = image_series(files)
    numbers = Counter(series.tag("SeriesNumber") for series in all_series)
    for series in all_series:
        try:
            found, number = _series(path, series), series.tag("SeriesNumber")
        except UserError as error:
            yield f"{error} It is series {series}."
            continue
        if len(all_series) > 1:
            found.series = number if number and numbers[number] == 1 else min(found.uids)
        yield found


def _dicom_file(path: Path) -> DicomFile | None:
    with refusals_naming(path):
        dataset = read_header(path)
        return None if dataset is None else DicomFile(dataset, without(identifiers([dataset]), path.name))


def _volume_file(path: Path) -> Found:
    # A 4D scan is listed too: the check then asks for its channel.
    found = _measured(path, read_volume(path, channel=0))
    found.is_other_contrast = bool(other_contrast(path.name) or {"sag", "cor"}.intersection(words(path.name)))
    if found.is_mask and path.name.lower().endswith(NRRD_SUFFIXES) and (segments := read_contents(path)).names:
        found.labels, found.may_be_part = (
            [segments.names[number].strip() or number for number in segments.numbers],
            True,
        )
    return found


def _series(home: Path, series: Series) -> Found:
    with refusals_naming(home):
        found = _measured(home, stack_series(series))
    found.description, found.uids = f"series {series}", series.values("SeriesInstanceUID")
    found.person = "" if is_placeholder(series.tag("PatientID")) else series.tag("PatientID")
    found.is_other_contrast = not series.is_axial_t2
    return found


def _measured(path: Path, volume: Volume) -> Found:
    grid = volume.holding(np.broadcast_to(False, volume.voxels.shape))
    # A scan's middle slice settles it, which spares sorting all of its voxels.
    if not all(map(_looks_like_labels, (volume.voxels[len(grid.voxels) // 2], volume.voxels))):
        return Found(path, False, volume.describe(), grid)
    with refusals_naming(path):
        labels = label_map(volume).numbers
    volume_ml = np.count_nonzero(volume.voxels > 0.5) * volume.spacing_mm.prod() / 1000
    return Found(path, True, volume.describe(), grid, [*labels], volume_ml=volume_ml)


def _looks_like_labels(voxels: np.ndarray) -> bool:
    count = len(np.unique(voxels.round(2)))
    if _FEW_VALUES < count <= _MOST_VALUES:
        return bool(np.count_nonzero(np.diff(voxels)) < _MOST_CHANGES * np.count_nonzero(voxels))
    return count <= _FEW_VALUES


def _drawing(path: Path, file: DicomFile) -> Found:
    contents = drawing(file)
    uids = contents.drawn_on.series_and_images if contents.drawn_on else set()
    names = [name.strip() for name in contents.names.values()]
    return Found(path, True, str(file.dataset.get("Modality")), labels=[*names], uids=uids)
