"""From probabilities on the scan's grid, in LPS order, to a mask."""

from math import floor

import numpy as np
from scipy import ndimage

from prostaflow.imaging.labels import zone_labels
from prostaflow.imaging.settings import Postprocessing

_SMALL_GLAND_ML, _WIDEST_GLAND_MM = 20, 110


def to_mask(
    probability: np.ndarray, gland: np.ndarray | None, spacing_mm: np.ndarray, settings: Postprocessing
) -> np.ndarray:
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
        region = _likeliest_component(region, probability, spacing_mm, settings.threshold)
    return region.astype(np.uint8) if gland is None else zone_labels(gland, region)


def _likeliest_component(
    region: np.ndarray, probability: np.ndarray, spacing_mm: np.ndarray, threshold: float
) -> np.ndarray:
    """Not the largest: a network can take a saturation band's noise for ten glands' worth."""
    components, sizes = _components(region)
    sureness = (
        np.bincount(components[region], ((probability[region] - threshold) / (1 - threshold)) ** 4)[1:] / sizes[1:]
    )
    volumes_ml = sizes[1:] * spacing_mm.prod() / 1000
    extents_mm = spacing_mm * [[side.stop - side.start for side in box] for box in ndimage.find_objects(components)]
    is_too_wide = extents_mm[:, 1:].max(axis=1) > _WIDEST_GLAND_MM
    merit = sureness * np.minimum(volumes_ml, _SMALL_GLAND_ML) ** 0.25 / np.where(is_too_wide, 2, 1)
    return np.asarray(components == 1 + merit.argmax())


def _components(region: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    components, _ = ndimage.label(region)
    return components, np.bincount(components.ravel())
