"""Reference masks: from the files and label numbers that a cohort has to the ones that the pipeline uses."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from prostaflow.errors import UserError
from prostaflow.imaging.reading import read_volume
from prostaflow.imaging.volume import Volume

_NEAR_INTEGER = 1e-3


def read_labels(path: Path) -> Volume:
    """A mask as whole numbers."""
    mask = read_volume(path)
    if mask.voxels.dtype.kind != "f":
        return mask
    rounded = np.rint(mask.voxels)
    if fractions := np.count_nonzero(np.abs(mask.voxels - rounded) > _NEAR_INTEGER):
        raise UserError(
            f"{path}: {fractions:,} voxels are not whole numbers, so this is not a label mask. "
            "Threshold it, or resample it with nearest neighbours."
        )
    return mask.holding(rounded.astype(np.int64))


def read_labels_on(path: Path, grid: Volume, grid_path: Path) -> np.ndarray:
    mask = read_labels(path)
    try:
        return mask.on_grid_of(grid).voxels
    except UserError as error:
        raise UserError(
            f"{path} is not on the grid of {grid_path}: {error}. "
            "Check that the two belong together; if so, resample the first onto the second."
        ) from error


def read_regions(
    files: Mapping[str, Path], labels: Mapping[str, Sequence[int]], image: Volume
) -> dict[str, np.ndarray]:
    """`gland`, and `pz` and `cg` where the case has them, as booleans on the grid of `files["image"]`."""
    regions: dict[str, np.ndarray] = {}
    for column in ("mask", "gland", "pz", "cg"):
        if column in files:
            voxels = read_labels_on(files[column], image, files["image"])
            if column == "mask":
                regions |= _declared_regions(voxels, labels, files[column])
            else:
                regions[column] = _one_region(voxels, column, files[column])
    if "gland" not in files:
        if "pz" in regions and "cg" in regions and (both := np.count_nonzero(regions["pz"] & regions["cg"])):
            raise UserError(
                f"{files['pz']} and {files['cg']} both claim {both:,} voxels. "
                "Correct them, or add a `gland` column, which makes PZ the gland minus CG."
            )
        regions["gland"] = np.logical_or.reduce(list(regions.values()))
    if not regions["gland"].any():
        path = next(files[column] for column in ("gland", "mask", "cg") if column in files)
        raise UserError(f"{path}: the mask is empty. Correct it, or list the case under the cohort's `exclude`.")
    return regions


def _count_values(voxels: np.ndarray) -> dict[int, int]:
    values, counts = np.unique(voxels[voxels != 0], return_counts=True)
    return dict(zip(values.tolist(), counts.tolist(), strict=True))


def _listed(counts: Mapping[int, int]) -> str:
    shown = [f"{value} ({count:,} voxels)" for value, count in list(counts.items())[:8]]
    return ", ".join(shown) + (f" and {len(counts) - 8} more" if len(counts) > 8 else "")


def _declared_regions(voxels: np.ndarray, labels: Mapping[str, Sequence[int]], path: Path) -> dict[str, np.ndarray]:
    declared = sorted(value for values in labels.values() for value in values)
    if unknown := {value: count for value, count in _count_values(voxels).items() if value not in declared}:
        raise UserError(
            f"{path}: it holds the labels {_listed(unknown)}, but the cohort declares only {declared}. "
            "Declare them in the cohort's `labels`, or correct the mask."
        )
    return {region: np.isin(voxels, values) for region, values in labels.items()}


def _one_region(voxels: np.ndarray, column: str, path: Path) -> np.ndarray:
    if len(counts := _count_values(voxels)) > 1:
        raise UserError(
            f"{path}: it holds the labels {_listed(counts)}, but a file in the `{column}` column must hold one. "
            "Put a file with several labels in the `mask` column."
        )
    return np.asarray(voxels != 0)
