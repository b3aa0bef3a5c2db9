"""Small views of a scan around its gland, for people to look at."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from prostaflow.imaging.volume import Volume, bounding_box

_VIEW_PER_GLAND = 1.5


def preview(image: Volume, mask: np.ndarray, side: int = 112) -> np.ndarray:
    """Towards the apex, at the middle and towards the base."""
    upright, labels = image.in_lps_order(), image.holding(mask).in_lps_order().voxels
    slices = np.flatnonzero(labels.any(axis=(1, 2))) if labels.any() else np.arange(len(labels))
    return close_ups(upright, [labels], slices[(np.array([0.2, 0.5, 0.8]) * len(slices)).astype(int)], side)


def close_ups(image: Volume, masks: Sequence[np.ndarray], slices: np.ndarray, side: int) -> np.ndarray:
    """Bytes as [grey and then each mask's labels, slice, row, column]. The view closes in on the first mask."""
    pixel_mm = image.spacing_mm[1:].round(4)
    box = bounding_box(masks[0])[1:] if masks[0].any() else [slice(0, n) for n in masks[0].shape[1:]]
    low, high = np.array([(each.start, each.stop) for each in box]).T
    step = (_VIEW_PER_GLAND if masks[0].any() else 1) * ((high - low) * pixel_mm).max() / side / pixel_mm
    start = (low + high - 1) / 2 - step * (side - 1) / 2

    def sampled(voxels: np.ndarray) -> np.ndarray:
        planes = voxels[slices].astype(np.float32)
        return np.stack(
            [ndimage.affine_transform(plane, np.diag(step), start, (side, side), order=1) for plane in planes]
        )

    grey = sampled(image.voxels)
    black, white = np.percentile(grey, [0.5, 99.5])
    layers = [np.clip((grey - black) / (white - black or 1), 0, 1) * 255]
    for mask in masks:
        # Each label is interpolated by itself, so that outlines are smooth.
        shares = [sampled(mask == label) for label in range(int(mask.max()) + 1)]
        layers.append(np.argmax(shares, axis=0))
    return np.stack(layers).astype(np.uint8)
