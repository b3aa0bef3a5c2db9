"""Recognising one scan in another format, axis order, intensity scale, resolution or crop, or under a wrong header."""

from collections.abc import Iterable
from itertools import product

import numpy as np

from prostaflow.imaging.volume import Volume, bounding_box, span

_CELLS, _GLAND_CELL_MM = np.array([8, 32, 32]), np.array([5.0, 2.5, 2.5])
_SAME_SCAN = 0.5
# Fewer cells than this could agree by chance.
_ENOUGH_CELLS = 200


def fingerprint(image: Volume, gland: np.ndarray) -> np.ndarray:
    """Three views: the whole scan, the gland's surroundings, which a crop keeps, and the whole array.

    The last trusts nothing in the header.
    Each says whether a cell of a coarse grid is brighter or darker than its neighbours. Signs weigh every cell equally,
    so two patients' shared anatomy, which is a few strong edges, counts for little.
    """
    upright = image.in_lps_order()
    gland = image.holding(gland if gland.any() else np.ones_like(gland)).in_lps_order().voxels
    box = bounding_box(gland)
    centre = np.array([_middle(gland[box], axis) + box[axis].start for axis in range(3)])
    reach = _CELLS * _GLAND_CELL_MM / upright.spacing_mm / 2
    rounding = 1e-5 * max(float(upright.voxels.max()), -float(upright.voxels.min()))

    def view(voxels: np.ndarray, low: Iterable[float], high: Iterable[float]) -> np.ndarray:
        return _signs(voxels, list(map(np.linspace, low, high, _CELLS + 1)), rounding)

    whole = array = view(upright.voxels, np.zeros(3), upright.voxels.shape)
    if axis := _stack_axis(upright.voxels):
        stacked = np.moveaxis(upright.voxels, axis, 0)
        array = view(stacked, np.zeros(3), stacked.shape)
    return np.stack([whole, view(upright.voxels, centre - reach, centre + reach), array])


def similarities(fingerprints: np.ndarray) -> np.ndarray:
    """Cosines between all scans, in the view and the mirroring where they are most similar.

    They are near 1 for one scan and near 0 for two. Mirrorings count because a converter may flip a header's axes.
    """
    count, best = len(fingerprints), np.zeros((len(fingerprints),) * 2, np.float32)
    for view in {view.tobytes(): view for view in fingerprints.swapaxes(0, 1)}.values():
        cells = view.astype(np.float32)
        cells /= np.sqrt(np.maximum(_ENOUGH_CELLS, np.count_nonzero(view, axis=1)))[:, None]
        grids = cells.reshape(count, *(_CELLS - [0, 2, 2]))
        for turned, steps in product((grids, grids.swapaxes(2, 3)), product((1, -1), repeat=3)):
            mirrored = turned[:, :: steps[0], :: steps[1], :: steps[2]]
            np.maximum(best, cells @ mirrored.reshape(count, -1).T, out=best)
    return best


def same_scans(fingerprints: np.ndarray) -> list[tuple[int, int]]:
    """Pairs of row numbers."""
    pairs = np.argwhere(np.triu(similarities(fingerprints) > _SAME_SCAN, 1))
    return [(first, second) for first, second in pairs.tolist()]


def _stack_axis(voxels: np.ndarray) -> int:
    """The shortest axis; of several, the one along which the planes' means differ most."""
    shortest = [axis for axis in range(3) if voxels.shape[axis] == min(voxels.shape)]
    if len(shortest) == 1:
        return shortest[0]
    return max(shortest, key=lambda axis: float(np.moveaxis(voxels, axis, 0).mean(axis=(1, 2)).std()))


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
