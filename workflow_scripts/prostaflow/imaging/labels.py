"""Masks from regions, and regions from their names."""

import re

import numpy as np

from prostaflow.imaging.tasks import CG, PZ

_REGION_WORDS = {
    "pz": {"pz", "peripheral"},
    "cg": {"cg", "tz", "central", "transition", "transitional"},
    "gland": {"prostate", "gland", "wg", "whole"},
}
_OTHER_WORDS = {"lesion", "tumor", "tumour", "cancer", "ptv", "ctv", "gtv"}


def zone_labels(gland: np.ndarray, cg: np.ndarray) -> np.ndarray:
    labels = np.zeros(gland.shape, np.uint8)
    for zone, region in ((PZ, gland), (CG, cg)):
        np.copyto(labels, zone.label, where=region)
    return labels


def region_named(text: str) -> str | None:
    """The region that a label's or a file's name seems to mean."""
    words = set(re.findall(r"[a-z]+", text.lower()))
    named = [region for region, names in _REGION_WORDS.items() if words & names]
    # "Prostate central gland" is CG, and "prostate lesion" is no region.
    if words & _OTHER_WORDS or {"pz", "cg"} <= set(named):
        return None
    return next(iter(named), None)
