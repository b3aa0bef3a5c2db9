"""From a scan to a network's inputs, and from its reference to the network's target.

Arrays come out as [slice, row, column, channel]. A scan is scaled by its own intensities alone, so nothing is fitted
to a cohort.
"""

import numpy as np
from skimage import exposure

from prostaflow.imaging.frames import Frame
from prostaflow.imaging.settings import Preparation

_CLIP_PERCENTILES = (0.5, 99.5)


def network_inputs(
    image: np.ndarray, gland: np.ndarray | None, frame: Frame, settings: Preparation
) -> dict[str, np.ndarray]:
    """`image` holds the channels with MR intensities; `hints` holds those made from the given gland."""
    slices = frame.slices
    coverage = frame.sample(np.ones(image.shape, bool))
    inside = coverage if gland is None else frame.sample(gland)
    planes = frame.sample(image)
    if settings.clahe:
        planes = np.stack([_equalised(plane, settings.clahe) for plane in planes])
    planes = _scaled(planes, inside >= inside.max() / 2, settings)
    planes *= inside > 0.5 if settings.gland_use == "blank" else coverage > 0.5
    offsets = np.arange(-settings.neighbours, settings.neighbours + 1)
    stacks = np.moveaxis(planes[np.clip(slices[:, None] + offsets, 0, len(planes) - 1)], 1, -1)
    nothing = hints = stacks[..., :0]
    if settings.gland_is_input:
        height = (2 * slices - slices[0] - slices[-1]) / (slices[-1] - slices[0] + 1)
        hints = np.stack(np.broadcast_arrays(inside[slices], height[:, None, None]), axis=-1)
    return {
        "image": _stored(nothing if settings.gland_use == "only" else stacks),
        "hints": _stored(hints),
        "repeats": frame.repeats.astype(np.int32),
    }


def network_target(region: np.ndarray, gland: np.ndarray | None, frame: Frame, settings: Preparation) -> np.ndarray:
    """Two channels: the share of each pixel that is the region, and the share that counts in the loss."""
    counted = gland if gland is not None and settings.gland_is_input else np.ones_like(region)
    target = np.stack([frame.sample(mask[frame.slices]) for mask in (region & counted, counted)], axis=-1)
    return _stored(target if settings.soft_labels else target > 0.5)


def _equalised(plane: np.ndarray, clip_limit: float) -> np.ndarray:
    if not (spread := np.ptp(plane)):
        return np.zeros_like(plane)
    return np.asarray(exposure.equalize_adapthist((plane - plane.min()) / spread, clip_limit=clip_limit))


def _scaled(planes: np.ndarray, measured: np.ndarray, settings: Preparation) -> np.ndarray:
    if settings.intensity == "slice_zscore":
        return np.stack([_standardised(plane, plane) for plane in planes])
    low, high = np.percentile(planes[measured], _CLIP_PERCENTILES)
    spread = (high - low) or 1.0
    if settings.intensity == "unit":
        return np.asarray(np.clip((planes - low) / spread, 0, 1))
    # Tissue outside the measured part may be darker or brighter, and keeps some of that contrast.
    planes = np.clip(planes, low - spread / 4, high + spread / 4)
    return _standardised(planes, planes[measured])


def _standardised(values: np.ndarray, sample: np.ndarray) -> np.ndarray:
    return np.asarray((values - sample.mean()) / (sample.std() or 1.0))


def _stored(planes: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(planes, dtype=np.float16)
