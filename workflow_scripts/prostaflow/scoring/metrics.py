"""Overlap, boundary distance and volume error of one region, as PROMISE12 defines them."""

from math import nan

import numpy as np
from pykdtree.kdtree import KDTree

from prostaflow.imaging.volume import bounding_box
from prostaflow.scoring.columns import REGION_METRICS, Row
from prostaflow.scoring.surface_dice import surface_dice_pct


def score_region(
    prediction: np.ndarray, reference: np.ndarray, spacing_mm: np.ndarray, tolerance_mm: float | None = None
) -> Row:
    """Boolean masks on one grid. `status` is `ok`, `empty_prediction` (a failure) or `empty_reference` (not scored).

    The surface Dice needs a tolerance.
    """
    diagonal_mm, box = np.linalg.norm(spacing_mm * reference.shape), bounding_box(prediction, reference)
    prediction, reference = prediction[box], reference[box]
    predicted, true = np.count_nonzero(prediction), np.count_nonzero(reference)
    voxel_ml = float(np.prod(spacing_mm)) / 1000
    volumes = {"predicted_ml": predicted * voxel_ml, "reference_ml": true * voxel_ml}
    if not true:
        return {"status": "empty_reference", **dict.fromkeys(REGION_METRICS, nan), **volumes}
    # An empty prediction gets the worst possible distance, so that giving up never improves a mean.
    distances = boundary_distances_mm(prediction, reference, spacing_mm) if predicted else [np.array([diagonal_mm])]
    surface = {}
    if tolerance_mm:
        surface["surface_dice_pct"] = (
            surface_dice_pct(prediction, reference, spacing_mm, tolerance_mm) if predicted else 0.0
        )
    difference_pct = 100 * (predicted / true - 1)
    return {
        "status": "ok" if predicted else "empty_prediction",
        "dsc_pct": dsc_pct(prediction, reference),
        "hd_mm": float(max(directed.max() for directed in distances)),
        "hd95_mm": float(max(np.percentile(directed, 95) for directed in distances)),
        **surface,
        "assd_mm": float(np.concatenate(distances).mean()),
        "ravd_pct": float(abs(difference_pct)),
        "rvd_pct": float(difference_pct),
        **volumes,
    }


def dsc_pct(first: np.ndarray, second: np.ndarray) -> float:
    return float(200 * np.count_nonzero(first & second) / (np.count_nonzero(first) + np.count_nonzero(second)))


def slice_dsc_pct(prediction: np.ndarray, reference: np.ndarray) -> float:
    """The mean of each slice's DSC. A slice on which both are empty has none."""
    if not reference.any():
        return nan
    return float(np.mean([dsc_pct(a, b) for a, b in zip(prediction, reference, strict=True) if a.any() or b.any()]))


def boundary_distances_mm(first: np.ndarray, second: np.ndarray, spacing_mm: np.ndarray) -> list[np.ndarray]:
    """From each boundary voxel of one mask to the nearest of the other, in both directions."""
    boundaries = _boundary(first), _boundary(second)
    voxels = [np.flatnonzero(boundary) for boundary in boundaries]
    points = [np.column_stack(np.unravel_index(each, boundaries[0].shape)) * spacing_mm for each in voxels]
    directed = []
    for own, other in ((0, 1), (1, 0)):
        is_apart = ~boundaries[other].ravel()[voxels[own]]
        distances = np.zeros(len(is_apart))
        if is_apart.any():
            distances[is_apart] = KDTree(points[other]).query(points[own][is_apart])[0]
        directed.append(distances)
    return directed


def _boundary(mask: np.ndarray) -> np.ndarray:
    """The voxels with a face on the background or on the array's edge."""
    padded = np.pad(mask, 1)
    interior = padded.copy()
    for axis in range(3):
        interior &= np.roll(padded, 1, axis) & np.roll(padded, -1, axis)
    return np.asarray(padded & ~interior)
