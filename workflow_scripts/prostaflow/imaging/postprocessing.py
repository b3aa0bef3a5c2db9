"""From probabilities on the scan's grid, in LPS order, to a mask."""

from math import floor

import numpy as np
from scipy import ndimage

from prostaflow.imaging.labels import zone_labels
from prostaflow.imaging.settings import Postprocessing


def to_mask(probability: np.ndarray, gland: np.ndarray | None, settings: Postprocessing) -> np.ndarray:
    """The gland; or, where the gland is given, CG and PZ that partition it exactly."""
    region = probability > settings.threshold
    allowed = np.ones_like(region) if gland is None else gland
    region &= allowed
    for index in np.flatnonzero(region.any(axis=(1, 2))):
        if settings.fill_holes:
            region[index] = ndimage.binary_fill_holes(region[index]) & allowed[index]
        if settings.min_gland_fraction:
            components, sizes = _components(region[index])
            region[index] &= (sizes >= floor(allowed[index].sum() * settings.min_gland_fraction))[components]
    if settings.one_component and region.any():
        components, sizes = _components(region)
        sureness = ((probability[region] - settings.threshold) / (1 - settings.threshold)) ** 4
        # Size counts for little: a band of noise can be taken for several glands' worth, but less surely.
        merit = np.bincount(components[region], sureness)[1:] / sizes[1:] ** 0.75
        region = components == 1 + merit.argmax()
    return region.astype(np.uint8) if gland is None else zone_labels(gland, region)


def _components(region: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    components, _ = ndimage.label(region)
    return components, np.bincount(components.ravel())
