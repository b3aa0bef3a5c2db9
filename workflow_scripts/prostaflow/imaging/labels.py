"""The numbers in every mask that the pipeline writes."""

import re

import numpy as np

REGIONS = {"gland": {"gland": 1}, "zones": {"cg": 2, "pz": 1}}
# The region that a task's network learns. In `zones`, PZ is what remains of the given gland.
LEARNED_LABEL = {"gland": REGIONS["gland"]["gland"], "zones": REGIONS["zones"]["cg"]}
SCORED_REGIONS = {"gland": ("gland",), "zones": ("cg", "pz"), "cascade": ("gland", "cg", "pz")}
_REGION_WORDS = {
    "pz": {"pz", "peripheral"},
    "cg": {"cg", "tz", "central", "transition", "transitional"},
    "gland": {"prostate", "gland", "wg", "whole"},
}
_OTHER_WORDS = {"lesion", "tumor", "tumour", "cancer", "ptv", "ctv", "gtv"}


def region_of(mask: np.ndarray, region: str) -> np.ndarray:
    return np.asarray(mask > 0 if region == "gland" else mask == REGIONS["zones"][region])


def zone_labels(gland: np.ndarray, cg: np.ndarray) -> np.ndarray:
    labels = np.zeros(gland.shape, np.uint8)
    for zone, region in (("pz", gland), ("cg", cg)):
        np.copyto(labels, REGIONS["zones"][zone], where=region)
    return labels


def region_named(text: str) -> str | None:
    """The region that a label's or a file's name seems to mean."""
    words = set(re.findall(r"[a-z]+", text.lower()))
    named = [region for region, names in _REGION_WORDS.items() if words & names]
    # "Prostate central gland" is CG, and "prostate lesion" is no region.
    if words & _OTHER_WORDS or {"pz", "cg"} <= set(named):
        return None
    return next(iter(named), None)
