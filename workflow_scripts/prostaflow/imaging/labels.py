"""Masks from regions, and regions from their names."""

import re
from collections.abc import Sequence

import numpy as np

from prostaflow.imaging.tasks import CG, PZ

# In a cohort's `labels`: the key of what is background, and the word there for all that is not declared.
IGNORE, OTHERS = "ignore", "others"
# The most labels that a gland's own parts may have: PZ, TZ, CZ, stroma and urethra.
FEW_LABELS = 5
_REGION_WORDS = {
    "pz": {"pz", "peripheral", "peripheralzone"},
    "cg": {"cg", "tz", "cz", "central", "transition", "transitional", "transitionzone", "centralgland"},
    "gland": {"prostate", "prostata", "gland", "wg", "whole", "wholegland"},
}
# Words that may stand beside a region's name and leave it that region.
_PLAIN_WORDS = {"zone", "of", "the", "mask", "masks", "seg", "segmentation", "label", "labels", "roi", "gt", "contour"}
_PLAIN_WORDS |= {"manual", "final", "mr", "mri", "anatomy", "desc", "dseg", "t2", "t2w"}
_LESION = re.compile(r"lesion|tumou?r|cancer|carcinoma|pirads|nodule|\b(dil|pca|cspca|gtv|index)\b")
_MARGIN = re.compile(r"\b([pci]tv|prv|margin|ring|shell|expanded|expansion|exp|boost|mm|cm)\b")
_SIDE_WORDS = {"left", "right", "l", "r", "lt", "rt"}
# A mirror image of each of these is the same structure.
_SYMMETRIC_WORDS = {"afs", "afms", "as", "stroma", "urethra", "seminal", "vesicle", "vesicles", "sv", "bladder"}
_SYMMETRIC_WORDS |= {"rectum", "lesion", "lesions", "tumor", "tumour", "cancer", "nvb", "bulb"}
_OTHER_ORGAN = re.compile(r"bladder|rectum|rectal|vesicle|femur|femoral|bowel|bulb|bundle|\b(svs?|nvb|body|external)\b")


def zone_labels(gland: np.ndarray, cg: np.ndarray) -> np.ndarray:
    labels = np.zeros(gland.shape, np.uint8)
    for zone, region in ((PZ, gland), (CG, cg)):
        np.copyto(labels, zone.label, where=region)
    return labels


def numbered(regions: Sequence[np.ndarray]) -> np.ndarray:
    """From 1, in their order."""
    labels = np.zeros(regions[0].shape, np.uint8)
    for label, region in enumerate(regions, 1):
        np.copyto(labels, label, where=region)
    return labels


def region_named(text: str) -> str | None:
    """The region that a label's or a file's name seems to mean. "Prostate central gland" is CG."""
    named = [region for region, names in _REGION_WORDS.items() if names.intersection(_words(text))]
    if names_something_else(text) or {"pz", "cg"} <= set(named):
        return None
    return next(iter(named), None)


def is_plain_name(text: str) -> bool:
    """Whether a name says a region and nothing more, as "Prostate_v2" and "prostate ca" do not."""
    known = _PLAIN_WORDS.union(*_REGION_WORDS.values())
    return bool(region_named(text)) and known.issuperset(_words(text))


def names_lesion(text: str) -> bool:
    return bool(_LESION.search(" ".join(_words(text))))


def names_something_else(text: str) -> bool:
    """A lesion, a planning volume or another organ."""
    words = " ".join(_words(text))
    return names_lesion(text) or bool(_MARGIN.search(words) or _OTHER_ORGAN.search(words) or re.search(r"\+ ?\d", text))


def names_a_side(text: str) -> bool:
    return not _SIDE_WORDS.isdisjoint(_words(text))


def is_symmetric(text: str) -> bool:
    """Whether a region of this name is known to be neither a left nor a right one."""
    return _SYMMETRIC_WORDS.union({"zone"}, *_REGION_WORDS.values()).issuperset(_words(text))


def _words(text: str) -> list[str]:
    return re.findall(r"t2w?|[^\W\d_]+|\d+", re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", text).lower())
