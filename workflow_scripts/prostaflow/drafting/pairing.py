"""Which mask belongs to which scan, by reference, by geometry, and last by name."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from prostaflow.drafting.survey import Found
from prostaflow.imaging.formats.names import stem
from prostaflow.imaging.labels import region_named
from prostaflow.imaging.volume import TOLERANCE_MM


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
    return {word.lstrip("0") or "0" for word in re.findall(r"t[12]w?|\d+|[^\W\d_]+", text)}


def _fitting(mask: Found, images: list[Found], centres_mm: np.ndarray) -> list[Found]:
    if mask.grid is None:
        return [image for image in images if mask.uids & image.uids]
    # The centres are quick to compare, and tell most grids apart.
    near = np.flatnonzero(np.linalg.norm(centres_mm - mask.grid.centre_mm, axis=1) <= TOLERANCE_MM)
    return [images[n] for n in near if (grid := images[n].grid) and mask.grid.shares_grid_with(grid)]


def _with_columns(image: Found, masks: list[Found], doubts: list[str], root: Path) -> Pair:
    by_region = {region_named(stem(mask.path)): mask for mask in reversed(masks) if len(mask.labels) == 1}
    columns = {str(region): mask for region, mask in by_region.items() if region}
    if "cg" not in columns or len(columns) < 2:
        columns = {"mask": max(masks, key=lambda mask: len(mask.labels))}
    if unused := [str(mask.path.relative_to(root)) for mask in masks if mask not in columns.values()]:
        doubts = [*doubts, f"other masks fit this scan too: {', '.join(unused)}"]
    return Pair(image, columns, doubts)
