"""Prepared cases as one array of slices, and how often training visits each."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from prostaflow.errors import RepeatableError
from prostaflow.learning.augmentation import TARGET_CHANNELS

_NEAR_SLICES, _NEAR_VISITS = 3, 4


@dataclass(frozen=True)
class TrainingSet:
    slices: np.ndarray
    lengths: list[int]
    image_channels: int
    pool: np.ndarray
    """The numbers of the slices that one pass visits."""


def gather(cases: Iterable[Mapping[str, np.ndarray]], which: str, window_px: int | None) -> TrainingSet:
    """`which` is the `slices` setting. Of frames that hold a whole scan, twice the window around the region is kept."""
    parts, visits = [], []
    for case in cases:
        part = np.concatenate([case["image"], case["hints"], case["target"]], axis=-1)
        parts.append(_around_region(part, 2 * window_px) if window_px else part)
        is_labelled = case["target"][..., 0].any(axis=(1, 2))
        is_near = np.convolve(is_labelled, np.ones(2 * _NEAR_SLICES + 1))[_NEAR_SLICES:-_NEAR_SLICES] > 0
        times = {"all": 1, "labelled": is_labelled, "near": np.where(is_near, _NEAR_VISITS, 1)}[which]
        visits.append(case["repeats"] * times)
    lengths, slices = list(map(len, parts)), _drained(parts)
    if not slices[..., -TARGET_CHANNELS].any():
        raise RepeatableError(
            "no training slice shows the region. Check the cohort's `labels` and the model's `frame`."
        )
    pool = np.repeat(np.arange(len(slices)), np.concatenate(visits))
    return TrainingSet(slices, lengths, case["image"].shape[-1], pool)


def _drained(parts: list[np.ndarray]) -> np.ndarray:
    """Joined without holding them twice, as a new array takes up memory only where it has been written."""
    end = sum(map(len, parts))
    joined = np.empty((end, *parts[0].shape[1:]), parts[0].dtype)
    while parts:
        part = parts.pop()
        joined[end - len(part) : end] = part
        end -= len(part)
    return joined


def _around_region(case: np.ndarray, side: int) -> np.ndarray:
    pixels = np.argwhere(case[..., -TARGET_CHANNELS].any(axis=0))
    top, left = (pixels.min(axis=0) + pixels.max(axis=0) + 1) // 2 if len(pixels) else np.array(case.shape[1:3]) // 2
    padded = np.pad(case, [(0, 0), (side // 2, side // 2), (side // 2, side // 2), (0, 0)])
    window = padded[:, top : top + side, left : left + side].copy()
    window[..., -1] = 1  # past the scan's edge there is no gland, which counts too
    return window
