"""Padding with a value that no tissue has, such as -32768, which resampling and scanners put around a scan."""

import numpy as np

# Resampling blends padding into this many pixels of the scan's rim.
_BLENDED_PX = 2
_LEAST_SHARE = 1e-3


def without_padding(voxels: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
    """The scan with such padding made black, and where it was; None if there is none."""
    padding = _padding(voxels, voxels.min()) if voxels.min() < 0 else None
    if padding is None:
        padding = _padding(voxels, voxels.max())
    if padding is None:
        return voxels, None
    return np.where(padding, voxels[~padding].min(), voxels), padding


def _padding(voxels: np.ndarray, value: float) -> np.ndarray | None:
    is_value = voxels == value
    if np.count_nonzero(is_value) < _LEAST_SHARE * voxels.size:
        return None
    from scipy import ndimage  # slow to import, and seldom needed

    near = ndimage.maximum_filter(is_value, 2 * _BLENDED_PX + 1)
    if near.all():
        return None
    tissue = voxels[~near]
    low, high = float(tissue.min()), float(tissue.max())
    # A scan's own darkest or brightest value lies next to the others.
    if low - (high - low) / 4 <= value <= high + (high - low):
        return None
    return np.asarray(near & ((voxels < low) if value < low else (voxels > high)))
