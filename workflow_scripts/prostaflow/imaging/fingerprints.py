"""Recognising one scan in another format, axis order, intensity scale, resolution or crop."""

import numpy as np

from prostaflow.imaging.volume import Volume, bounding_box, span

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
    box = bounding_box(gland := image.holding(gland).in_lps_order().voxels)
    centre = np.array([_middle(gland[box], axis) + box[axis].start for axis in range(3)])
    reach = _GLAND_CELLS * _GLAND_CELL_MM / upright.spacing_mm / 2
    views = [(np.zeros(3), upright.voxels.shape, _WHOLE_CELLS), (centre - reach, centre + reach, _GLAND_CELLS)]
    rounding = 1e-5 * max(float(upright.voxels.max()), -float(upright.voxels.min()))
    return np.stack(
        [_signs(upright.voxels, list(map(np.linspace, low, high, cells + 1)), rounding) for low, high, cells in views]
    )


def similarities(fingerprints: np.ndarray) -> np.ndarray:
    """Cosines between all scans, in the view where they are most alike: near 1 for one scan, near 0 for two."""
    views = fingerprints.astype(np.float32).transpose(1, 0, 2)
    counts = np.maximum(_ENOUGH_CELLS, np.count_nonzero(views, axis=2))
    return np.asarray((views @ views.transpose(0, 2, 1) / np.sqrt(counts[:, None] * counts[..., None])).max(axis=0))


def same_scans(fingerprints: np.ndarray) -> list[tuple[int, int]]:
    """Pairs of row numbers."""
    return [(first, second) for first, second in np.argwhere(np.triu(similarities(fingerprints) > _SAME_SCAN, 1))]


def _middle(mask: np.ndarray, axis: int) -> float:
    counts = np.count_nonzero(mask, axis=tuple({0, 1, 2} - {axis}))
    return float(np.average(np.arange(len(counts)) + 0.5, weights=counts))


def _signs(voxels: np.ndarray, edges: list[np.ndarray], rounding: float) -> np.ndarray:
    """Zero for a cell at or past the scan's edge."""
    slices, rows, columns = map(_cell_shares, voxels.shape, edges)
    window = tuple(span(shares.sum(axis=0)) for shares in (slices, rows, columns))
    planes = [rows[:, window[1]] @ plane.astype(np.float32) @ columns[:, window[2]].T for plane in voxels[window]]
    cells = np.tensordot(slices[:, window[0]], np.reshape(planes, (-1, len(rows), len(columns))), 1)
    for axis, shares in enumerate((slices, rows, columns)):
        np.moveaxis(cells, axis, 0)[~shares.any(axis=1)] = np.nan
    inner = cells[:, 1:-1, 1:-1]
    detail = 4 * inner - (cells[:, :-2, 1:-1] + cells[:, 2:, 1:-1] + cells[:, 1:-1, :-2] + cells[:, 1:-1, 2:])
    return np.select([detail > rounding, detail < -rounding], [1, -1]).astype(np.int8).ravel()


def _cell_shares(length: int, edges: np.ndarray) -> np.ndarray:
    """Each voxel's weight in each cell's mean, by the fraction that lies there. A cell mostly outside has none."""
    overlaps = np.diff(np.clip(edges[:, None] - np.arange(length), 0, 1), axis=0)
    inside = overlaps.sum(axis=1, keepdims=True)
    return np.asarray(overlaps / np.where(inside > np.diff(edges)[:, None] / 2, inside, np.inf), np.float32)
