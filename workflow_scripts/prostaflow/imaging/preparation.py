"""From a scan to a network's inputs, and from its reference to the network's target.

Arrays come out as [slice, row, column, channel]. A scan is scaled by its own intensities alone, so nothing is fitted
to a cohort.
"""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from prostaflow.imaging.frames import Frame
from prostaflow.imaging.padding import without_padding
from prostaflow.imaging.settings import Preparation

_CLIP_PERCENTILES = (0.5, 99.5)
_SURROUNDINGS_MM, _LEAST_SCAN_MM = 50, 80


def network_inputs(
    channels: Sequence[np.ndarray], gland: np.ndarray | None, frame: Frame, settings: Preparation
) -> dict[str, np.ndarray]:
    """`image` holds each channel's slice with its neighbours; `hints` holds what is made from the given gland."""
    slices, inside = frame.slices, None if gland is None else frame.sample(gland)
    offsets = np.arange(-settings.neighbours, settings.neighbours + 1)
    planes = (_scaled_planes(channel, inside, frame, settings) for channel in channels)
    stacks = np.concatenate(
        [np.moveaxis(each[np.clip(slices[:, None] + offsets, 0, len(each) - 1)], 1, -1) for each in planes], axis=-1
    )
    nothing = hints = stacks[..., :0]
    if inside is not None and settings.gland_is_input:
        height = (2 * slices - slices[0] - slices[-1]) / (slices[-1] - slices[0] + 1)
        hints = np.stack(np.broadcast_arrays(inside[slices], height[:, None, None]), axis=-1)
    return {
        "image": _stored(nothing if settings.gland_use == "only" else stacks),
        "hints": _stored(hints),
        "repeats": frame.repeats.astype(np.int32),
    }


def network_target(
    regions: Sequence[np.ndarray], gland: np.ndarray | None, frame: Frame, settings: Preparation
) -> np.ndarray:
    """A channel with each region's share of each pixel, and a last one with the share that counts in the loss."""
    counted = gland if gland is not None and settings.gland_is_input else np.ones_like(regions[0])
    masks = [*(region & counted for region in regions), counted]
    target = np.stack([frame.sample(mask)[frame.slices] for mask in masks], axis=-1)
    return _stored(target if settings.soft_labels else target > 0.5)


def _scaled_planes(image: np.ndarray, gland: np.ndarray | None, frame: Frame, settings: Preparation) -> np.ndarray:
    """`gland` is within the frame already."""
    image, padding = without_padding(image)
    coverage = frame.sample(np.broadcast_to(True, image.shape) if padding is None else ~padding)
    inside = coverage if gland is None else gland
    planes = frame.sample(image)
    if settings.clahe:
        planes = np.stack([_equalised(plane, settings.clahe) for plane in planes])
    if settings.intensity == "local":
        coverage = coverage * ~_is_padding(frame.sample(image > image.min()) == 0, frame.voxel_mm)
        planes = _against_surroundings(planes, coverage > 0.5, frame.voxel_mm)
    else:
        is_padding = np.zeros(planes.shape, bool) if padding is None else frame.sample(padding) > 0.5
        planes = _scaled(planes, inside >= inside.max() / 2, is_padding, settings)
    planes *= inside > 0.5 if settings.gland_use == "blank" else coverage > 0.5
    return planes


def _equalised(plane: np.ndarray, clip_limit: float) -> np.ndarray:
    from skimage import exposure  # slow to import

    if not (spread := np.ptp(plane)):
        return np.zeros_like(plane)
    return np.asarray(exposure.equalize_adapthist((plane - plane.min()) / spread, clip_limit=clip_limit))


def _scaled(planes: np.ndarray, measured: np.ndarray, is_padding: np.ndarray, settings: Preparation) -> np.ndarray:
    if settings.intensity == "slice_zscore":
        return np.stack(
            [
                _standardised(plane, plane[~padded] if 0 < padded.mean() < 1 else plane)
                for plane, padded in zip(planes, is_padding, strict=True)
            ]
        )
    low, high = np.percentile(planes[measured], _CLIP_PERCENTILES)
    spread = (high - low) or 1.0
    if settings.intensity == "unit":
        return np.asarray(np.clip((planes - low) / spread, 0, 1))
    # Tissue outside the measured part may be darker or brighter, and keeps some of that contrast.
    planes = np.clip(planes, low - spread / 4, high + spread / 4)
    return _standardised(planes, planes[measured])


def _is_padding(is_blank: np.ndarray, voxel_mm: np.ndarray) -> np.ndarray:
    """Blank areas that reach a slice's edge, as resampling leaves them. They count as outside the scan."""
    in_plane = np.ones((1, 3, 3), bool)
    if not is_blank.any():
        return is_blank
    areas = ndimage.binary_opening(is_blank, in_plane, iterations=2)
    edge = np.pad(np.zeros_like(areas[:, 1:-1, 1:-1]), [(0, 0), (1, 1), (1, 1)], constant_values=True)
    padding = ndimage.binary_propagation(areas & edge, in_plane, areas)
    # What is left may be a masked gland, which needs the blank around it to stand out.
    leaves_a_scan = np.count_nonzero(~padding, axis=(1, 2)).max() * voxel_mm[1:].prod() >= _LEAST_SCAN_MM**2
    return np.asarray(padding & leaves_a_scan)


def _against_surroundings(planes: np.ndarray, measured: np.ndarray, voxel_mm: np.ndarray) -> np.ndarray:
    """Around zero, with no signal at -3.5. The root keeps bright fluid and a coil's glare within bounds."""
    signal = np.maximum(planes - np.percentile(planes[measured], 0.1), 0) * measured
    sides = 2 * np.rint(_SURROUNDINGS_MM / voxel_mm / 2).astype(int) + 1

    def blurred(values: np.ndarray) -> np.ndarray:
        for _ in range(2):
            values = ndimage.uniform_filter(values, sides, mode="constant")
        return values

    usual = blurred(signal) / np.maximum(blurred(measured.astype(np.float32)), 1e-3)
    # Air has no signal to set its noise against.
    usual = np.maximum(usual, 0.2 * signal[measured].mean() or 1.0)
    return np.asarray(3.5 * (np.sqrt(signal / usual) - 1))


def _standardised(values: np.ndarray, sample: np.ndarray) -> np.ndarray:
    return np.asarray((values - sample.mean()) / (sample.std() or 1.0))


def _stored(planes: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(planes, dtype=np.float16)
