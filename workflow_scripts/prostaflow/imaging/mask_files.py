"""One mask file, of any format, as numbered regions on a scan's grid."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from prostaflow.errors import UserError
from prostaflow.imaging.formats.names import is_volume_file
from prostaflow.imaging.placing import OtherGridError, on_grid
from prostaflow.imaging.reading import checked, read_volume, refusals_naming
from prostaflow.imaging.volume import Volume, bounding_box

_NEAR_INTEGER = 1e-3
_MAX_LABELS = 64


@dataclass(frozen=True)
class MaskFile:
    regions: dict[int, np.ndarray]
    """Booleans by label, segment or ROI number. Those of a SEG or RTSTRUCT may overlap."""
    names: dict[int, str] = field(default_factory=dict)
    """Of all that a SEG or RTSTRUCT holds, read or not."""

    def numbers(self, labels: Sequence[int | str]) -> list[int]:
        return [number for number in self.regions if _is_among(labels, number, self.names.get(number))]

    def union(self, numbers: Sequence[int], grid: Volume) -> np.ndarray:
        region = np.zeros(grid.voxels.shape, bool)
        for number in numbers:
            region |= self.regions[number]
        return region

    def listed(self, numbers: Sequence[int]) -> str:
        shown = [
            f"{number} {f'{self.names[number]!r} ' if self.names else ''}({self.regions[number].sum():,} voxels)"
            for number in numbers[:8]
        ]
        return ", ".join(shown) + (f" and {len(numbers) - 8} more" if len(numbers) > 8 else "")


def read_labels(path: Path) -> Volume:
    """A mask that has a grid of its own, as whole numbers."""
    mask = read_volume(path)
    with refusals_naming(path):
        return _whole_numbers(mask)


def read_mask(path: Path, grid: Volume, grid_path: Path, way: str = "same", only: Sequence[int | str] = ()) -> MaskFile:
    """`way` is a cohort's `mask_grid`. `only` limits the structures of a SEG or RTSTRUCT that are read."""
    mask = read_labels(path) if is_volume_file(path) else None
    with refusals_naming(path):
        try:
            return _split(on_grid(mask, grid, way)) if mask else _read_dicom(path, grid, way, only)
        except OtherGridError as error:
            raise UserError(
                f"it is not on the grid of {grid_path}: {error}. Check that the two belong together. If they do, "
                "set the cohort's `mask_grid` to `resample`, or to `trust_array` if only the mask's header is wrong."
            ) from error


def _read_dicom(path: Path, grid: Volume, way: str, only: Sequence[int | str]) -> MaskFile:
    # pydicom is slow to import.
    from prostaflow.imaging.formats.dicom import stack_series
    from prostaflow.imaging.formats.dicom_files import dicom_files, without_value_warnings
    from prostaflow.imaging.formats.dicom_series import image_series, is_drawing
    from prostaflow.imaging.formats.drawings import structures

    with without_value_warnings():
        files = dicom_files(path)
        drawings, series = list(filter(is_drawing, files)), image_series(files)
        if len(drawings or series) != 1:
            raise UserError(
                f"it holds {len(drawings)} SEG or RTSTRUCT files and {len(series)} DICOM series, where one mask was "
                "expected. Give one such file, one series' folder, or a .nii, .nii.gz, .mhd, .mha or .nrrd file."
            )
        if not drawings:
            return _split(on_grid(_whole_numbers(checked(stack_series(series[0]))), grid, way, may_be_part=True))
        found = structures(drawings[0], grid, way)
        return MaskFile(
            {each.number: each.draw() for each in found if not only or _is_among(only, each.number, each.name)},
            {each.number: each.name for each in found},
        )


def _is_among(labels: Sequence[int | str], number: int, name: str | None) -> bool:
    return number in labels or (name or "").strip().casefold() in (
        label.casefold() for label in labels if isinstance(label, str)
    )


def _whole_numbers(mask: Volume) -> Volume:
    if mask.voxels.dtype.kind != "f":
        return mask
    rounded = np.rint(mask.voxels)
    if fractions := np.count_nonzero(np.abs(mask.voxels - rounded) > _NEAR_INTEGER):
        raise UserError(
            f"{fractions:,} voxels are not whole numbers, so this is not a label mask. "
            "Threshold it, or resample it with nearest neighbours."
        )
    return mask.holding(rounded.astype(np.int32))


def _split(voxels: np.ndarray) -> MaskFile:
    labelled = voxels[bounding_box(voxels != 0)]
    values = np.unique(labelled[labelled != 0]).tolist()
    if len(values) > _MAX_LABELS:
        raise UserError(f"it holds {len(values):,} different values, so it is a scan and not a mask. Check the path.")
    return MaskFile({value: voxels == value for value in values})
