"""PROMISE12's base and apex metrics, and an unofficial estimate of its score from 0 to 100."""

from collections.abc import Mapping
from math import nan
from statistics import fmean

import numpy as np

from prostaflow.scoring.columns import CHALLENGE_METRICS, Row
from prostaflow.scoring.metrics import score_region

# In the order of CHALLENGE_METRICS. Fitted to a leaderboard entry's scores, as the organisers' values are not public.
SECOND_OBSERVER = {
    "whole": (90.017, 5.6363, 1.8150, 6.3612),
    "base": (86.283, 6.2838, 2.2072, 12.5151),
    "apex": (79.691, 6.3552, 2.5479, 19.6997),
}
_POINTS_LOST_BY_SECOND_OBSERVER = 15


def challenge_scores(
    prediction: np.ndarray, reference: np.ndarray, spacing_mm: np.ndarray, whole: Row
) -> dict[str, float]:
    """Slices run from inferior to superior. A gland on fewer than three has no base or apex, and so no score."""
    slices = np.flatnonzero(reference.any(axis=(1, 2)))
    third = len(slices) // 3
    parts = {"whole": whole}
    for part, chosen in (("base", slices[len(slices) - third :]), ("apex", slices[:third])):
        within = np.isin(np.arange(len(reference)), chosen)[:, None, None]
        parts[part] = score_region(prediction & within, reference & within, spacing_mm)
    scores = {f"{part}_{metric}": parts[part][metric] for part in ("base", "apex") for metric in CHALLENGE_METRICS}
    return scores | {"promise12_score": total_score(parts) if third else nan}


def total_score(parts: Mapping[str, Row]) -> float:
    return fmean(
        max(0.0, 100 - _POINTS_LOST_BY_SECOND_OBSERVER * _error(metric, parts[part][metric]) / _error(metric, observed))
        for part, values in SECOND_OBSERVER.items()
        for metric, observed in zip(CHALLENGE_METRICS, values, strict=True)
    )


def _error(metric: str, value: float) -> float:
    return 100 - value if metric == "dsc_pct" else value
