"""Prepared cases as one array of slices, and how often training visits each."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from math import ceil

import numpy as np

from prostaflow.errors import RepeatableError
from prostaflow.learning.settings import Training

_NEAR_SLICES, _NEAR_VISITS = 3, 4


@dataclass(frozen=True)
class TrainingSet:
    slices: np.ndarray
    lengths: list[int]
    image_channels: int
    input_channels: int
    pool: np.ndarray
    """The numbers of the slices that one pass visits."""


def gather(cases: Iterable[Mapping[str, np.ndarray]], training: Training, window_px: int | None) -> TrainingSet:
    """Of frames that hold a whole scan, twice the window around the regions is kept."""
    parts, visits, held = [], [], []
    for case in cases:
        part = np.concatenate([case["image"], case["hints"], case["target"]], axis=-1)
        regions = case["target"][..., :-1]
        parts.append(_around(np.asarray(regions.any(axis=(0, -1))), part, 2 * window_px) if window_px else part)
        held.append(regions.any(axis=(1, 2)))
        is_labelled = held[-1].any(axis=-1)
        is_near = np.convolve(is_labelled, np.ones(2 * _NEAR_SLICES + 1))[_NEAR_SLICES:-_NEAR_SLICES] > 0
        times = {"all": 1, "labelled": is_labelled, "near": np.where(is_near, _NEAR_VISITS, 1)}[training.slices]
        visits.append(case["repeats"] * times)
    lengths, slices, holds = list(map(len, parts)), _drained(parts), np.concatenate(held)
    if not holds.any():
        raise RepeatableError(
            "no training slice shows the region. Check the cohort's `labels` and the model's `frame`."
        )
    pool = np.repeat(np.arange(len(slices)), _raised(np.concatenate(visits), holds, training.region_share))
    return TrainingSet(slices, lengths, case["image"].shape[-1], slices.shape[-1] - case["target"].shape[-1], pool)


def _raised(visits: np.ndarray, holds: np.ndarray, share: float) -> np.ndarray:
    """Until each region's slices have `share` of them. The rarest comes last, so that no other thins it out."""
    for has_region in sorted(holds.T, key=np.count_nonzero, reverse=True):
        own, others = visits[has_region].sum(), visits[~has_region].sum()
        if own:
            visits = np.where(has_region, visits * max(1, ceil(share * others / (1 - share) / own)), visits)
    return visits


def _drained(parts: list[np.ndarray]) -> np.ndarray:
    """Joined without holding them twice, as a new array takes up memory only where it has been written."""
    end = sum(map(len, parts))
    joined = np.empty((end, *parts[0].shape[1:]), parts[0].dtype)
    while parts:
        part = parts.pop()
        joined[end - len(part) : end] = part
        end -= len(part)
    return joined


def _around(shadow: np.ndarray, case: np.ndarray, side: int) -> np.ndarray:
    pixels = np.argwhere(shadow)
    top, left = (pixels.min(axis=0) + pixels.max(axis=0) + 1) // 2 if len(pixels) else np.array(case.shape[1:3]) // 2
    padded = np.pad(case, [(0, 0), (side // 2, side // 2), (side // 2, side // 2), (0, 0)])
    window = padded[:, top : top + side, left : left + side].copy()
    window[..., -1] = 1  # past the scan's edge there is no gland, which counts too
    return window
