"""Reference masks: from the files and labels that a cohort has to the regions that the pipeline uses."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from pathlib import Path

import numpy as np

from prostaflow.errors import UserError
from prostaflow.imaging.labels import (
    FEW_LABELS,
    IGNORE,
    OTHERS,
    is_plain_name,
    names_something_else,
    numbered,
    region_named,
    zone_labels,
)
from prostaflow.imaging.mask_files import MaskFile, MaskRules, Scan, read_mask
from prostaflow.imaging.shapes import is_carved_from
from prostaflow.imaging.tasks import Task

Labels = Mapping[str, Sequence[int | str]]
_BODIES = ("gland", "cg")


def read_regions(
    files: Mapping[str, Path], labels: Labels, scan: Scan, rules: MaskRules, has_zones: bool = False
) -> dict[str, np.ndarray]:
    """`gland`, and `pz` and `cg` where the case has them, as booleans on the scan's grid."""
    regions: dict[str, np.ndarray] = {}
    if "mask" in files:
        mask = read_mask(files["mask"], scan, rules)
        require_declared(mask, labels)
        if has_zones and "gland" not in files:
            _refuse_binary(mask)
        regions = _declared_regions(mask, labels)
    for column in ("gland", "pz", "cg"):
        if column in files:
            regions[column] = _one_region(read_mask(files[column], scan, rules), column)
    if "gland" not in files:
        has_gland_label = "mask" in files and "gland" in labels
        if {"pz", "cg"} <= regions.keys() and not has_gland_label and rules.gaps != "interpolate":
            _require_apart(regions, files)
        regions["gland"] = np.logical_or.reduce(list(regions.values()))
    if not regions["gland"].any():
        path = next(files[column] for column in ("gland", "mask", "cg") if column in files)
        raise UserError(f"{path}: the mask is empty. Correct it, or list the case under the cohort's `exclude`.")
    return regions


def read_own_regions(
    files: Mapping[str, Path], labels: Labels, names: Sequence[str], scan: Scan, rules: MaskRules
) -> list[np.ndarray]:
    """In the order of `names`. A case may lack any of them."""
    regions = {}
    if "mask" in files:
        mask = read_mask(files["mask"], scan, rules)
        require_declared(mask, labels, may_lack=True)
        regions = {name: mask.region(mask.among(labels[name]), name in _BODIES) for name in names if name in labels}
    for name in files.keys() & names:
        regions[name] = _one_region(read_mask(files[name], scan, rules), name)
    if "pz" in names and "pz" not in regions and "cg" in regions and "gland" in files:
        regions["pz"] = _one_region(read_mask(files["gland"], scan, rules), "gland") & ~regions["cg"]
    for first, second in combinations(sorted(regions), 2):
        if both := np.count_nonzero(regions[first] & regions[second]):
            paths = " and ".join(dict.fromkeys(str(files.get(name) or files.get("mask")) for name in (first, second)))
            raise UserError(
                f"{paths}: `{first}` and `{second}` both claim {both:,} voxels, and a mask has one number a voxel. "
                "Correct them, or give one of the two a study of its own."
            )
    return [regions[name] if name in regions else np.zeros(scan.volume.voxels.shape, bool) for name in names]


def predicted_regions(mask: MaskFile, labels: Labels, task: Task) -> np.ndarray:
    """Somebody else's prediction, with the task's own numbers. It may be empty."""
    require_declared(mask, labels, may_lack=True)
    numbers = {region: mask.among(own) for region, own in labels.items() if region != IGNORE}
    if task.own_regions:
        if "pz" not in numbers and {"gland", "cg"} <= numbers.keys():
            numbers["pz"] = [number for number in numbers["gland"] if number not in numbers["cg"]]
        return numbered([mask.region(numbers.get(name, []), name in _BODIES) for name in task.own_regions])
    regions = _declared_regions(mask, labels)
    return zone_labels(regions["gland"], regions["cg"]) if task.zones else regions["gland"].astype(np.uint8)


def gland_in(mask: MaskFile) -> np.ndarray:
    """Where no labels are declared: the structures that are named as the gland or a zone, or else all of a few."""
    named = [name.strip() for name in mask.names.values() if region_named(name)]
    if named:
        return _declared_regions(mask, {"gland": list(filter(is_plain_name, named)) or named})["gland"]
    if len(mask.numbers) > FEW_LABELS or any(map(names_something_else, mask.names.values())):
        raise UserError(
            f"{mask.path}: it holds the labels {mask.listed(mask.numbers)}. Give a mask of the gland alone."
        )
    return mask.region(mask.numbers, is_one_body=True)


def _declared_regions(mask: MaskFile, labels: Labels) -> dict[str, np.ndarray]:
    numbers = {region: mask.among(own) for region, own in labels.items() if region != IGNORE}
    numbers["gland"] = sorted({number for own in numbers.values() for number in own})
    regions = {region: mask.region(own, is_one_body=region in _BODIES) for region, own in numbers.items()}
    if mask.names and mask.contents.grid:
        # A layer has one segment a voxel, so a lesion that is drawn in the gland takes voxels from it.
        for number in set(mask.numbers) - {*numbers["gland"], *mask.among(labels.get(IGNORE, []))}:
            other = mask.contents.draw([number], mask.scan.volume).voxels
            for region in filter(regions.__contains__, _BODIES):
                if is_carved_from(mask.contents.draw(numbers[region], mask.scan.volume).voxels, other):
                    numbers[region] = [*numbers[region], number]
                    regions[region] = mask.region(numbers[region])
    return regions


def require_declared(mask: MaskFile, labels: Labels, may_lack: bool = False) -> None:
    """Structures that are all chosen by name leave no doubt about the others."""
    chosen = {region: own for region, own in labels.items() if region != IGNORE}
    for region, own in chosen.items():
        if all(isinstance(label, str) for label in own) and not mask.named(own) and not (may_lack and mask.names):
            held = ", ".join(map(repr, mask.names.values())) or "only numbers"
            raise UserError(
                f"{mask.path}: no structure is named {' or '.join(map(repr, own))}; it holds {held}. "
                f"Add this file's name or number for `{region}` to the `labels`."
            )
    if OTHERS in labels.get(IGNORE, []) or all(isinstance(label, str) for own in chosen.values() for label in own):
        return
    declared = list(dict.fromkeys(label for own in labels.values() for label in own))
    if unknown := sorted(set(mask.numbers).difference(mask.among(declared))):
        raise UserError(
            f"{mask.path}: it holds the labels {mask.listed(unknown)}, but only {declared} are declared. "
            + (
                "Choose the structures by name in the `labels`, such as {gland: Prostate}."
                if mask.names
                else "In the `labels`, add each to its region, or to `ignore` if it is background."
            )
        )


def _refuse_binary(mask: MaskFile) -> None:
    """Whichever zone has the number 1, a whole gland's mask would pass for that zone."""
    if mask.numbers in ([1], [255]) and region_named(mask.names.get(mask.numbers[0], "")) != "cg":
        raise UserError(
            f"{mask.path}: it holds only the label {mask.listed(mask.numbers)}, as a mask of the whole gland does. "
            "Give its zones, put it in a cohort of its own without zones, or list the case under the cohort's "
            "`exclude`. If it is truly all CG, give the file in a `gland` column too."
        )


def _require_apart(regions: Mapping[str, np.ndarray], files: Mapping[str, Path]) -> None:
    if both := np.count_nonzero(regions["pz"] & regions["cg"]):
        claimants = f"{files['pz']} and {files['cg']}" if "pz" in files else f"{files['mask']}: PZ and CG"
        raise UserError(
            f"{claimants} both claim {both:,} voxels. Correct them, or give the gland too, which makes PZ the gland "
            "minus CG: as a `gland` column, or in the labels, as in {gland: [PZ, CG], cg: CG}."
        )


def _one_region(mask: MaskFile, column: str) -> np.ndarray:
    if len(mask.numbers) > 1:
        raise UserError(
            f"{mask.path}: it holds the labels {mask.listed(mask.numbers)}, but a file in the `{column}` column "
            "must hold one. Put a file with several labels in the `mask` column."
        )
    return mask.region(mask.numbers, is_one_body=column in _BODIES)
