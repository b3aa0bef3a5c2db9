"""Recognising one scan in another format, axis order, intensity scale, resolution or crop."""

import numpy as np

from prostaflow.imaging.volume import Volume

_WHOLE_CELLS = np.array([8, 32, 32])
_GLAND_CELLS, _GLAND_CELL_MM = np.array([8, 32, 32]), np.array([5.0, 2.5, 2.5])
_SAME_SCAN = 0.5
# Fewer cells than this could agree by chance.
_ENOUGH_CELLS = 200


def fingerprint(image: Volume, gland: np.ndarray) -> np.ndarray:
    """Two views: the whole scan, which needs no mask, and the gland's surroundings, which a crop keeps.

    Each says whether a cell of a coarse grid is brighter or darker than its neighbours. Signs weigh every cell alike,
    so two patients' shared anatomy, which is a few strong edges, counts for little.
    """
    upright = image.in_lps_order()
    centre = np.argwhere(image.holding(gland).in_lps_order().voxels).mean(axis=0) + 0.5
    reach = _GLAND_CELLS * _GLAND_CELL_MM / upright.spacing_mm / 2
    views = [(np.zeros(3), upright.voxels.shape, _WHOLE_CELLS), (centre - reach, centre + reach, _GLAND_CELLS)]
    return np.stack(
        [_signs(upright.voxels, list(map(np.linspace, low, high, cells + 1))) for low, high, cells in views]
    )


def similarities(fingerprints: np.ndarray) -> np.ndarray:
    """Cosines between all scans, in the view where they are most alike: near 1 for one scan, near 0 for two."""
    views = fingerprints.astype(np.float32).transpose(1, 0, 2)
    counts = np.maximum(_ENOUGH_CELLS, np.count_nonzero(views, axis=2))
    return np.asarray((views @ views.transpose(0, 2, 1) / np.sqrt(counts[:, None] * counts[..., None])).max(axis=0))


def same_scans(fingerprints: np.ndarray) -> list[tuple[int, int]]:
    """Pairs of row numbers."""
    return [(first, second) for first, second in np.argwhere(np.triu(similarities(fingerprints) > _SAME_SCAN, 1))]


def _signs(voxels: np.ndarray, edges: list[np.ndarray]) -> np.ndarray:
    """Zero for a cell at or past the scan's edge."""
    cells = voxels
    for axis in (1, 2, 0):
        cells = _cell_means(cells, axis, edges[axis])
    inner = cells[:, 1:-1, 1:-1]
    detail = 4 * inner - (cells[:, :-2, 1:-1] + cells[:, 2:, 1:-1] + cells[:, 1:-1, :-2] + cells[:, 1:-1, 2:])
    rounding = 1e-6 * (float(voxels.max()) - float(voxels.min()))
    return np.select([detail > rounding, detail < -rounding], [1, -1]).astype(np.int8).ravel()


def _cell_means(values: np.ndarray, axis: int, edges: np.ndarray) -> np.ndarray:
    """Voxels are shared by the fraction that lies in each cell. A cell whose middle is outside is NaN."""
    values = np.moveaxis(values, axis, 0)
    within = np.clip(edges, 0, len(values))
    voxel = np.minimum(within.astype(int), len(values) - 1)
    integral = values.cumsum(axis=0, dtype=float)[voxel] - values[voxel] * (voxel + 1 - within)[:, None, None]
    lengths = np.where(np.diff(within) > np.diff(edges) / 2, np.diff(within), np.nan)
    return np.asarray(np.moveaxis(np.diff(integral, axis=0) / lengths[:, None, None], 0, axis))
