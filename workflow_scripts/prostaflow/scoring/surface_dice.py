"""The surface Dice of Nikolov et al.: how much of each surface is near the other."""

from functools import cache

import numpy as np
from pykdtree.kdtree import KDTree

# A header's rounding must not decide whether four pixels of 0.5 mm are within 2 mm.
_ROUNDING_MM = 1e-4


def surface_dice_pct(first: np.ndarray, second: np.ndarray, spacing_mm: np.ndarray, tolerance_mm: float) -> float:
    """Of two masks that are not empty. A surface is made of the patches that marching cubes put between voxels."""
    areas = np.linalg.norm(_normals() * spacing_mm.prod() / spacing_mm, axis=-1).sum(axis=-1)
    patterns = _patterns(first), _patterns(second)
    is_surface = [(each != 0) & (each != 255) for each in patterns]
    places = [np.flatnonzero(each) for each in is_surface]
    points = [np.column_stack(np.unravel_index(each, patterns[0].shape)) * spacing_mm for each in places]
    near = total = 0.0
    for own, other in ((0, 1), (1, 0)):
        is_near = is_surface[other].ravel()[places[own]]
        if not is_near.all():
            distances, _ = KDTree(points[other]).query(
                points[own][~is_near], distance_upper_bound=tolerance_mm + _ROUNDING_MM
            )
            is_near[~is_near] = np.isfinite(distances)
        patches = areas[patterns[own].ravel()[places[own]]]
        near, total = near + patches[is_near].sum(), total + patches.sum()
    return float(100 * near / total)


def _patterns(mask: np.ndarray) -> np.ndarray:
    """For each corner between voxels, a bit for each of the eight around it."""
    voxels = np.pad(mask, 1).astype(np.uint8)
    pairs = voxels[:, :, :-1] + 2 * voxels[:, :, 1:]
    squares = pairs[:, :-1] + 4 * pairs[:, 1:]
    return np.asarray(squares[:-1] + 16 * squares[1:])


@cache
def _normals() -> np.ndarray:
    """For each pattern, its triangles' normals, each as long as its triangle is large."""
    from skimage.measure import marching_cubes  # slow to import

    # All cubes in one row, where every second cell lies between two of them.
    cubes = (np.arange(256)[:, None] >> np.arange(8) & 1).reshape(-1, 2, 2).astype(np.float32)
    vertices, faces, *_ = marching_cubes(cubes, 0.5, method="lorensen")
    first, second, third = vertices[faces.T]
    cells, triangles = (first + second + third)[:, 0] // 3, np.cross(second - first, third - first) / 2
    normals = np.zeros((256, 5, 3))
    for pattern in range(256):
        # With more than four voxels, the surface is that of the other ones.
        own = triangles[cells == 2 * (pattern if pattern.bit_count() <= 4 else 255 - pattern)]
        normals[pattern, : len(own)] = own
    return normals
