"""Which mask belongs to which scan, by reference, by geometry, and last by name."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

import numpy as np

from prostaflow.drafting.survey import Found
from prostaflow.imaging.formats.names import stem
from prostaflow.imaging.labels import is_plain_name, names_something_else, region_named
from prostaflow.imaging.placing import is_part_of_grid
from prostaflow.imaging.volume import TOLERANCE_MM

# No gland is smaller, and most lesions are.
SMALLEST_GLAND_ML = 5


@dataclass
class Pair:
    image: Found
    masks: dict[str, Found] = field(default_factory=dict)
    """By the case table's column."""
    doubts: list[str] = field(default_factory=list)


def pair_up(found: Sequence[Found], root: Path) -> tuple[list[Pair], list[Found]]:
    """The cases, and the masks that fit no scan."""
    words = {each: _words(each.path.relative_to(root.parent)) for each in found}
    images = [each for each in found if not each.is_mask]
    centres_mm = np.array([image.grid.centre_mm for image in images if image.grid]).reshape(-1, 3)
    uses = Counter(word for image in images for word in words[image])
    masks: dict[Found, list[Found]] = defaultdict(list)
    doubts: dict[Found, list[str]] = defaultdict(list)
    strays = []
    for mask in (each for each in found if each.is_mask):
        fitting = _fitting(mask, images, centres_mm)
        own_words = {word for word in words[mask] if 0 < uses[word] < max(2, len(images))}
        # A word that few scans have, such as a case's number, says most. Of one patient's series, the T2 comes first.
        ranks = {
            image: (round(sum(1 / uses[word] for word in own_words & words[image]), 6), not image.is_other_contrast)
            for image in fitting or (image for image in images if own_words & words[image])
        }
        highest = max(ranks.values(), default=None)
        best = [image for image, rank in ranks.items() if rank == highest]
        if not best or (len(best) > 1 and not fitting):
            strays.append(mask)
            continue
        masks[best[0]].append(mask)
        if len(best) > 1:
            others = "; ".join(f"{image.path.relative_to(root)} ({image.description})" for image in best[1:3])
            doubts[best[0]].append(f"the mask fits other scans as well: {others}")
        elif not fitting:
            doubts[best[0]].append("paired by name alone: the mask is not on this scan's grid")
        elif best[0].is_other_contrast:
            doubts[best[0]].append(f"the scan ({best[0].description}) may not be an axial T2")
    return [_with_columns(image, its_masks, doubts[image], root) for image, its_masks in masks.items()], strays


def _words(path: Path) -> set[str]:
    """Numbers lose their leading zeros, so that 7 and 007 are equal."""
    text = "/".join([*path.parts[:-1], stem(path)]).lower()
    words = [word.lstrip("0") or "0" for word in re.findall(r"t[12]w?|\d+|[^\W\d_]+", text)]
    # In pairs too, or sub-1/ses-2 would have the words of sub-2/ses-1.
    return {*words, *(f"{word} {number}" for word, number in pairwise(words) if number.isdecimal())}


def _fitting(mask: Found, images: list[Found], centres_mm: np.ndarray) -> list[Found]:
    if mask.grid is None:
        return [image for image in images if mask.uids & image.uids]
    if mask.may_be_part:
        return [image for image in images if image.grid and is_part_of_grid(mask.grid, image.grid)]
    # The centres are quick to compare, and tell most grids apart.
    near = np.flatnonzero(np.linalg.norm(centres_mm - mask.grid.centre_mm, axis=1) <= TOLERANCE_MM)
    return [images[n] for n in near if (grid := images[n].grid) and mask.grid.shares_grid_with(grid)]


def _with_columns(image: Found, masks: list[Found], doubts: list[str], root: Path) -> Pair:
    def listed(chosen: Sequence[Found]) -> str:
        return ", ".join(str(mask.path.relative_to(root)) for mask in chosen)

    names = {mask: _own_name(mask, image) for mask in masks}
    usable = [mask for mask in masks if _may_be_anatomy(mask, names[mask])]
    if not usable:
        return Pair(image, {}, [f"its masks seem to be of no gland, by name or size: {listed(masks)}. Add one"])
    single = sorted((mask for mask in usable if len(mask.labels) == 1), key=lambda mask: is_plain_name(names[mask]))
    columns = {region: mask for mask in single if (region := region_named(names[mask]))}
    if "cg" not in columns or len(columns) < 2:
        best = max(
            usable, key=lambda mask: (len(mask.labels), _is_plainly(mask, names[mask], "gland"), _size(mask, usable))
        )
        columns = {"mask": best}
        if len(best.labels) == 1 and region_named(names[best]) in ("pz", "cg"):
            doubts = [*doubts, f"{listed([best])} is named as one zone, and would be taken for the gland"]
    unused = [mask for mask in usable if mask not in columns.values()]
    if all(len(mask.labels) == 1 and is_plain_name(names[mask]) for mask in columns.values()):
        # Beside masks that say just what they are, one of some other name leaves no doubt.
        unused = [mask for mask in unused if is_plain_name(names[mask]) or len(mask.labels) > 1]
    if unused:
        doubts = [*doubts, f"other masks fit this scan too: {listed(unused)}"]
    return Pair(image, columns, doubts)


def _size(mask: Found, masks: Sequence[Found]) -> float:
    """Two readers' zones count as equally large, so that every case gets the same reader's."""
    volume_ml, largest_ml = mask.volume_ml or 0, max(each.volume_ml or 0 for each in masks)
    return largest_ml if len(mask.labels) > 1 and volume_ml > largest_ml / 2 else volume_ml


def _own_name(mask: Found, image: Found) -> str:
    """What the mask's one structure is called; else the words of its file's name that the scan's path lacks, or of
    its folders' names."""
    if len(mask.names) == len(mask.labels) == 1 and (
        region_named(mask.names[0]) or names_something_else(mask.names[0])
    ):
        return mask.names[0]
    shared = len(Path(os.path.commonpath([mask.path, image.path])).parts)
    scans = set(re.findall(r"[^\W_]+", "/".join([*image.path.parts[shared - 1 : -1], stem(image.path)]).lower()))
    own = [
        " ".join(word for word in re.findall(r"[^\W_]+|\+", part) if word.lower() not in scans)
        for part in (stem(mask.path), *reversed(mask.path.parts[shared:-1]))
    ]
    return next((name for name in own if region_named(name) or names_something_else(name)), own[0])


def _may_be_anatomy(mask: Found, name: str) -> bool:
    if any(map(region_named, mask.names)):
        return True
    if names_something_else(name) or (mask.names and all(map(names_something_else, mask.names))):
        return False
    return is_plain_name(name) or mask.volume_ml is None or mask.volume_ml >= SMALLEST_GLAND_ML


def _is_plainly(mask: Found, name: str, region: str) -> bool:
    return any(is_plain_name(each) and region_named(each) == region for each in (name, *mask.names))
