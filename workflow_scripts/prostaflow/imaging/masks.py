"""Reference masks: from the files and labels that a cohort has to the regions that the pipeline uses."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from prostaflow.errors import UserError
from prostaflow.imaging.mask_files import MaskFile, read_mask
from prostaflow.imaging.volume import Volume

Labels = Mapping[str, Sequence[int | str]]


def read_regions(
    files: Mapping[str, Path], labels: Labels, image: Volume, way: str = "same", has_zones: bool = False
) -> dict[str, np.ndarray]:
    """`gland`, and `pz` and `cg` where the case has them, as booleans on the grid of `files["image"]`."""
    regions: dict[str, np.ndarray] = {}
    if "mask" in files:
        declared = [label for own in labels.values() for label in own]
        # Structures that are chosen by name leave no doubt about the others.
        only = declared if all(isinstance(label, str) for label in declared) else []
        mask = read_mask(files["mask"], image, files["image"], way, only)
        _require_declared(mask, labels, files["mask"])
        if has_zones and "gland" not in files:
            _refuse_binary(mask, files["mask"])
        regions = {region: mask.union(mask.numbers(own), image) for region, own in labels.items()}
    for column in ("gland", "pz", "cg"):
        if column in files:
            regions[column] = _one_region(files[column], column, image, files["image"], way)
    if "gland" not in files:
        if "gland" not in regions and {"pz", "cg"} <= regions.keys():
            _require_apart(regions, files)
        regions["gland"] = np.logical_or.reduce(list(regions.values()))
    if not regions["gland"].any():
        path = next(files[column] for column in ("gland", "mask", "cg") if column in files)
        raise UserError(f"{path}: the mask is empty. Correct it, or list the case under the cohort's `exclude`.")
    return regions


def _require_declared(mask: MaskFile, labels: Labels, path: Path) -> None:
    for region, own in labels.items():
        if all(isinstance(label, str) for label in own) and not mask.numbers(own):
            held = ", ".join(map(repr, mask.names.values())) or "only numbers"
            raise UserError(
                f"{path}: no structure is named {' or '.join(map(repr, own))}; it holds {held}. "
                f"Add this file's name or number for `{region}` to the cohort's `labels`."
            )
    declared = [label for own in labels.values() for label in own]
    if unknown := sorted(mask.regions.keys() - mask.numbers(declared)):
        raise UserError(
            f"{path}: it holds the labels {mask.listed(unknown)}, but the cohort declares only {declared}. "
            + (
                "Choose the structures by name in the cohort's `labels`, such as {gland: Prostate}."
                if mask.names
                else "Declare them in the cohort's `labels`, or correct the mask."
            )
        )


def _refuse_binary(mask: MaskFile, path: Path) -> None:
    """Whichever zone has the number 1, a whole gland's mask would pass for that zone."""
    if not mask.names and list(mask.regions) in ([1], [255]):
        raise UserError(
            f"{path}: it holds only the label {mask.listed(list(mask.regions))}, as a mask of the whole gland does. "
            "Give its zones, put it in a cohort of its own without zones, or list the case under the cohort's "
            "`exclude`. If it is truly all CG, give the file in a `gland` column too."
        )


def _require_apart(regions: Mapping[str, np.ndarray], files: Mapping[str, Path]) -> None:
    if both := np.count_nonzero(regions["pz"] & regions["cg"]):
        claimants = f"{files['pz']} and {files['cg']}" if "pz" in files else f"{files['mask']}: PZ and CG"
        raise UserError(
            f"{claimants} both claim {both:,} voxels. Correct them, or give the gland too, "
            "as a `gland` column or label, which makes PZ the gland minus CG."
        )


def _one_region(path: Path, column: str, image: Volume, image_path: Path, way: str) -> np.ndarray:
    mask = read_mask(path, image, image_path, way)
    if len(mask.regions) > 1:
        raise UserError(
            f"{path}: it holds the labels {mask.listed(list(mask.regions))}, but a file in the `{column}` column "
            "must hold one. Put a file with several labels in the `mask` column."
        )
    return mask.union(list(mask.regions), image)
