"""Recognising one scan in another format, axis order, intensity scale or resolution. A cropped copy is not found."""

import numpy as np
from scipy import ndimage

from prostaflow.imaging.volume import Volume

_CELLS = (8, 32, 32)
_SAME_SCAN = 0.6


def fingerprint(image: Volume) -> np.ndarray:
    """Whether each cell of a coarse grid is brighter or darker than its neighbours.

    Signs weigh every cell alike, so two patients' shared anatomy, which is a few strong edges, counts for little.
    """
    cells = image.in_lps_order().voxels.astype(np.float64)
    for axis, count in enumerate(_CELLS):
        cells = _cell_means(cells, axis, count)
    detail = cells - ndimage.uniform_filter(cells, (1, 3, 3))
    return np.asarray(np.sign(detail) * (np.abs(detail) > 1e-6 * np.ptp(cells)), np.int8).ravel()


def similarities(fingerprints: np.ndarray) -> np.ndarray:
    """Cosines between all rows: near 1 for one scan, near 0 for two."""
    rows = fingerprints.astype(np.float32)
    counts = np.maximum(1, np.count_nonzero(rows, axis=1))
    return np.asarray(rows @ rows.T / np.sqrt(np.outer(counts, counts)))


def same_scans(fingerprints: np.ndarray) -> list[tuple[int, int]]:
    """Pairs of row numbers."""
    return [(first, second) for first, second in np.argwhere(np.triu(similarities(fingerprints) > _SAME_SCAN, 1))]


def _cell_means(values: np.ndarray, axis: int, count: int) -> np.ndarray:
    """Equal cells over the whole axis, with voxels shared by the fraction that lies in each."""
    values = np.moveaxis(values, axis, 0)
    edges = np.linspace(0, len(values), count + 1)
    voxel = np.minimum(edges.astype(int), len(values) - 1)
    integral = values.cumsum(axis=0)[voxel] - values[voxel] * (voxel + 1 - edges)[:, None, None]
    return np.asarray(np.moveaxis(np.diff(integral, axis=0), 0, axis))
