"""From a scan to a network's inputs, and from its reference to the network's target.

Arrays come out as [slice, row, column, channel]. A scan is scaled by its own intensities alone, so nothing is fitted
to a cohort.
"""

import numpy as np

from prostaflow.imaging.frames import Frame
from prostaflow.imaging.settings import Preparation

_CLIP_PERCENTILES = (0.5, 99.5)


def network_inputs(
    image: np.ndarray, gland: np.ndarray | None, frame: Frame, settings: Preparation
) -> dict[str, np.ndarray]:
    """`image` holds the channels with MR intensities; `hints` holds those made from the given gland."""
    slices = np.array(frame.slices)
    coverage = frame.sample(np.ones(image.shape, bool))
    inside = coverage if gland is None else frame.sample(gland)
    planes = _scaled(frame.sample(image), inside >= inside.max() / 2, settings)
    planes *= inside > 0.5 if settings.gland_use == "blank" else coverage > 0.5
    offsets = np.arange(-settings.neighbours, settings.neighbours + 1)
    stacks = np.moveaxis(planes[np.clip(slices[:, None] + offsets, 0, len(planes) - 1)], 1, -1)
    hints = stacks[..., :0]
    if settings.gland_use == "input":
        height = (2 * slices - slices[0] - slices[-1]) / (slices[-1] - slices[0] + 1)
        hints = np.stack(np.broadcast_arrays(inside[slices], height[:, None, None]), axis=-1)
    return {"image": _stored(stacks), "hints": _stored(hints)}


def network_target(region: np.ndarray, gland: np.ndarray | None, frame: Frame, settings: Preparation) -> np.ndarray:
    """Two channels: the share of each pixel that is the region, and the share that counts in the loss."""
    counted = gland if gland is not None and settings.gland_use == "input" else np.ones_like(region)
    target = np.stack([frame.sample(mask[list(frame.slices)]) for mask in (region & counted, counted)], axis=-1)
    return _stored(target if settings.soft_labels else target > 0.5)


def _scaled(planes: np.ndarray, measured: np.ndarray, settings: Preparation) -> np.ndarray:
    low, high = np.percentile(planes[measured], _CLIP_PERCENTILES)
    spread = (high - low) or 1.0
    if settings.intensity == "unit":
        return np.asarray(np.clip((planes - low) / spread, 0, 1))
    # Tissue outside the measured part may be darker or brighter, and keeps some of that contrast.
    planes = np.clip(planes, low - spread / 4, high + spread / 4)
    return np.asarray((planes - planes[measured].mean()) / (planes[measured].std() or 1.0))


def _stored(planes: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(planes, dtype=np.float16)
