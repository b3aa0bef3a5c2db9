"""From probabilities on the scan's grid, in LPS order, to a mask."""

from collections.abc import Sequence
from math import floor

import numpy as np
from scipy import ndimage

from prostaflow.imaging.labels import region_named, zone_labels
from prostaflow.imaging.settings import Postprocessing
from prostaflow.imaging.volume import bounding_box

_SMALL_GLAND_ML, _WIDEST_GLAND_MM = 20, 110


def to_mask(
    probability: np.ndarray, gland: np.ndarray | None, spacing_mm: np.ndarray, settings: Postprocessing
) -> np.ndarray:
    """The gland; or, where the gland is given, CG and PZ that partition it exactly."""
    found = probability > settings.threshold
    if gland is not None:
        found &= gland
    # The work is done on a view of the little that was found.
    region = found[box := bounding_box(found)]
    for index, plane in enumerate(region, box[0].start):
        allowed = np.ones(found.shape[1:], bool) if gland is None else gland[index]
        if settings.fill_holes:
            plane[:] = ndimage.binary_fill_holes(plane) & allowed[box[1:]]
        if settings.min_gland_fraction:
            components, sizes = _components(plane)
            plane &= (sizes >= floor(np.count_nonzero(allowed) * settings.min_gland_fraction))[components]
    if settings.one_component and region.any():
        region[:] = _likeliest_component(region, probability[box], spacing_mm, settings)
    return found.view(np.uint8) if gland is None else zone_labels(gland, found)


def to_regions(
    probabilities: np.ndarray, names: Sequence[str], spacing_mm: np.ndarray, settings: Postprocessing
) -> np.ndarray:
    """The regions exclude one another, so their sum says whether a voxel is in any. The likeliest then takes it."""
    in_any = np.minimum(probabilities.sum(axis=0), 1)
    mask = np.zeros(in_any.shape, np.uint8)
    box = bounding_box(found := in_any > settings.threshold)
    if not found.any():
        return mask
    if settings.fill_holes:
        found[box] = [ndimage.binary_fill_holes(plane) for plane in found[box]]
    labels = mask[box]
    labels[:] = np.where(found[box], 1 + probabilities[:, *box].argmax(axis=0), 0)
    # There may be several lesions or vesicles, but there is one gland.
    gland = np.isin(labels, [label for label, name in enumerate(names, 1) if region_named(name)])
    if settings.one_component and gland.any():
        labels[gland & ~_likeliest_component(gland, in_any[box], spacing_mm, settings)] = 0
    return mask


def _likeliest_component(
    region: np.ndarray, probability: np.ndarray, spacing_mm: np.ndarray, settings: Postprocessing
) -> np.ndarray:
    """Not the largest: other tissue can be taken for more than a gland's worth, but with less certainty."""
    components, sizes = _components(region)

    def mean_in_each(values: np.ndarray) -> np.ndarray:
        return np.asarray(np.bincount(components[region], values)[1:] / sizes[1:])

    if settings.component_rule == "surest":
        merit = mean_in_each(probability[region])
    else:
        sureness = mean_in_each(((probability[region] - settings.threshold) / (1 - settings.threshold)) ** 4)
        merit = sureness * _size_merit(components, sizes[1:], spacing_mm)
    return np.asarray(components == 1 + merit.argmax())


def _size_merit(components: np.ndarray, sizes: np.ndarray, spacing_mm: np.ndarray) -> np.ndarray:
    volumes_ml = sizes * spacing_mm.prod() / 1000
    extents_mm = spacing_mm * [[side.stop - side.start for side in box] for box in ndimage.find_objects(components)]
    is_too_wide = extents_mm[:, 1:].max(axis=1) > _WIDEST_GLAND_MM
    return np.asarray(np.minimum(volumes_ml, _SMALL_GLAND_ML) ** 0.25 / np.where(is_too_wide, 2, 1))


def _components(region: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    components, _ = ndimage.label(region)
    return components, np.bincount(components[region], minlength=1)
