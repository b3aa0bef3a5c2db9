"""How two labels of one map lie to each other. Arrays are [slice, row, column]."""

import numpy as np

from prostaflow.imaging.volume import bounding_box


def is_carved_from(body: np.ndarray, other: np.ndarray) -> bool:
    """Whether `other` shares no voxel with `body`, and yet lies mostly within its outline."""
    if not body.any() or (body & other).any():
        return False
    box = bounding_box(body)
    return bool(np.count_nonzero(_hulls(body[box]) & other[box]) >= np.count_nonzero(other) / 2)


def solidity(body: np.ndarray) -> float:
    """The share of its slices' convex hulls that it fills."""
    return np.count_nonzero(body) / np.count_nonzero(_hulls(body[bounding_box(body)]))


def _hulls(body: np.ndarray) -> np.ndarray:
    from skimage.morphology import convex_hull_image  # slow to import

    return np.array([convex_hull_image(plane) if plane.any() else plane for plane in body])
