"""Small views of a scan around its gland, for people to look at."""

from collections.abc import Sequence

import numpy as np

from prostaflow.imaging.volume import Volume, bounding_box, span

_VIEW_PER_GLAND = 1.5


def preview(image: Volume, mask: np.ndarray, side: int = 112) -> np.ndarray:
    """Towards the apex, at the middle and towards the base."""
    upright, labels = image.in_lps_order(), image.holding(mask).in_lps_order().voxels
    is_labelled = labels.any(axis=(1, 2))
    slices = np.flatnonzero(is_labelled | ~is_labelled.any())
    return close_ups(upright, [labels], slices[(np.array([0.2, 0.5, 0.8]) * len(slices)).astype(int)], side)


def close_ups(image: Volume, masks: Sequence[np.ndarray], slices: np.ndarray, side: int) -> np.ndarray:
    """Bytes as [grey and then each mask's labels, slice, row, column]. The view closes in on the first mask."""
    pixel_mm = image.spacing_mm[1:].round(4)
    box = bounding_box(masks[0])[1:] if (has_gland := masks[0].any()) else [slice(0, n) for n in masks[0].shape[1:]]
    low, high = np.array([(each.start, each.stop) for each in box]).T
    step = (_VIEW_PER_GLAND if has_gland else 1) * ((high - low) * pixel_mm).max() / side / pixel_mm
    start = (low + high - 1) / 2 - step * (side - 1) / 2

    rows, columns = (
        np.maximum(0, 1 - np.abs(np.arange(length) - (first + by * np.arange(side))[:, None])).astype(np.float32)
        for first, by, length in zip(start, step, image.voxels.shape[1:], strict=True)
    )
    down, across = span(rows.any(axis=0)), span(columns.any(axis=0))

    def sampled(planes: np.ndarray) -> np.ndarray:
        """Bilinear, and zero past the scan's edge."""
        return np.asarray(rows[:, down] @ planes.astype(np.float32) @ columns[:, across].T)

    grey = sampled(image.voxels[slices, down, across])
    black, white = np.percentile(grey, [0.5, 99.5])
    layers = [np.clip((grey - black) / (white - black or 1), 0, 1) * 255]
    for planes in (mask[slices, down, across] for mask in masks):
        # Each label is interpolated by itself, so that outlines are smooth.
        layers.append(np.argmax([sampled(planes == label) for label in range(int(planes.max()) + 1)], axis=0))
    return np.stack(layers).astype(np.uint8)
