"""What the labels in a draft's masks mean. Where that is a guess, a case gets a doubt, which stops the study."""

from collections.abc import Sequence

import numpy as np

from prostaflow.checking.measurements import zone_layout
from prostaflow.drafting.pairing import Pair
from prostaflow.drafting.survey import Found
from prostaflow.imaging.labels import is_plain_name, names_something_else, region_named
from prostaflow.imaging.mask_files import read_contents
from prostaflow.imaging.shapes import is_carved_from, solidity

Labels = dict[str, list[int | str]]
_CASES_THAT_VOTE = 5
# Two zones make one round body, in which neither is as small as a lesion, and lie in much the same slices.
_LEAST_ZONE_SHARE, _LEAST_SOLIDITY, _LEAST_SHARED_SLICES = 0.12, 0.85, 0.5


def guess_labels(pairs: Sequence[Pair]) -> tuple[Labels, str]:
    """With what the guess rests on."""
    masked = [pair for pair in pairs if "mask" in pair.masks]
    if not masked:
        return {}, "no file in a `mask` column needs any"
    labels, basis = _by_name(masked), "from the structures' names"
    if not labels:
        labels, basis = _by_number(masked)
    for pair in masked:
        held = pair.masks["mask"].labels
        if lacking := [region for region, own in labels.items() if not set(own) & set(held)]:
            pair.doubts.append(f"its mask holds {held}, so it has no {' or '.join(lacking)} by the cohort's labels")
    return labels, basis


def _by_name(pairs: Sequence[Pair]) -> Labels:
    labels: Labels = {}
    for pair in pairs:
        names = pair.masks["mask"].names
        plain = list(filter(is_plain_name, names))
        chosen = plain or list(filter(region_named, names))
        glands = [name for name in chosen if region_named(name) == "gland"]
        unknown = [name for name in names if name not in chosen and not names_something_else(name)]
        if chosen and (not plain or len(glands) > 1 or (unknown and not glands)):
            pair.doubts.append(f"of its structures {names}, the gland is taken to be {chosen}. Check `labels`")
        for name in chosen:
            own = labels.setdefault(str(region_named(name)), [])
            own += [] if name in own else [name]
    if labels and labels.keys() < {"pz", "cg"}:
        pairs[0].doubts.append(f"the structures name one zone and no gland: {labels}. Check `labels`")
    return labels


def _by_number(pairs: Sequence[Pair]) -> tuple[Labels, str]:
    masks = [pair.masks["mask"] for pair in pairs]
    held = list(dict.fromkeys(label for mask in masks for label in mask.labels))
    if all(len(mask.labels) == 1 for mask in masks):
        for pair in (pair for pair in pairs if not pair.masks["mask"].grid):  # whose size is not known
            pair.doubts.append(f"its one structure, {pair.masks['mask'].labels[0]!r}, is taken for the gland")
        return {"gland": held}, "each mask has one label, which is taken for the gland"
    both = [mask for mask in masks if len(mask.labels) == len(held) == 2 and mask.grid][:_CASES_THAT_VOTE]
    votes = [_two_labels(mask) for mask in both]
    if votes and (best := max(votes, key=votes.count)) and votes.count(best) > len(votes) / 2:
        if "cg" in best:
            return best, f"{best['pz'][0]} is taken for PZ, as it lies behind and around {best['cg'][0]}"
        return best, "the small label lies within the large one, as a lesion does, so both are the gland"
    pairs[0].doubts.append(f"the masks hold the labels {held}. Say in the study's `labels` which are the gland")
    return {"gland": held}, "not known. Put those that are no part of the gland under `ignore`"


def _two_labels(mask: Found) -> Labels:
    """Empty if they are neither zones, nor a gland with something small in it."""
    contents = read_contents(mask.path)
    assert mask.grid
    first, second = (contents.draw([number], mask.grid).in_lps_order() for number in contents.numbers)
    small, large = sorted((first.voxels, second.voxels), key=np.count_nonzero)
    if small.sum() < _LEAST_ZONE_SHARE * (small | large).sum():
        return {"gland": mask.labels} if is_carved_from(large, small) else {}
    shared_slices = large.any(axis=(1, 2)) & small.any(axis=(1, 2))
    in_shared_slices = min(zone[shared_slices].sum() / zone.sum() for zone in (small, large))
    if solidity(small | large) < _LEAST_SOLIDITY or in_shared_slices < _LEAST_SHARED_SLICES:
        return {}
    is_swapped = zone_layout(first.voxels, second.voxels, first.spacing_mm).is_swapped
    pz, cg = mask.labels[::-1] if is_swapped else mask.labels
    return {"pz": [pz], "cg": [cg]}
