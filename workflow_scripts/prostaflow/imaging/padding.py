"""Padding with a value that no tissue has, such as -32768, which resampling and scanners put around a scan."""

import numpy as np

_LEAST_SHARE = 1e-3
# Resampling blends padding into the scan's rim, which is at most this much of the scan.
_BLENDED_PCT = 5
_GLARE = 8


def without_padding(voxels: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
    """The scan with such padding made black, and where it was; None if there is none.

    Past its own field of view, a second channel is padded with NaN.
    """
    padding: np.ndarray | None
    if np.isnan(lowest := voxels.min()):
        padding = np.isnan(voxels)
    else:
        padding = _padding(voxels, lowest) if lowest < 0 else None
    if padding is None:
        padding = _padding(voxels, voxels.max())
    if padding is None:
        return voxels, None
    return np.where(padding, voxels[~padding].min(), voxels), padding


def _padding(voxels: np.ndarray, value: float) -> np.ndarray | None:
    is_value = voxels == value
    is_at_edge = any(is_value.take([0, -1], axis).any() for axis in range(3))
    if not is_at_edge or not _LEAST_SHARE * voxels.size <= np.count_nonzero(is_value) < voxels.size:
        return None
    low, high = np.percentile(voxels[~is_value], [_BLENDED_PCT, 100 - _BLENDED_PCT])
    spread = high - low
    # A scan's own darkest value lies next to the others, and its brightest is within a coil's glare of them.
    if spread and value < low - spread / 2:
        return np.asarray(voxels < min(low, 0) - spread / 4)
    if spread and value > high + _GLARE * spread:
        return np.asarray(voxels > high + _GLARE * spread)
    return None
