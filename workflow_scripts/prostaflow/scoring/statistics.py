"""Intervals and tests. Each value is one patient's, and a patient has the same place in every model's array."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from math import nan
from typing import Any

import numpy as np
from scipy import stats

_RESAMPLES = 9999
_FEWEST_FOR_AN_INTERVAL = 5


def mean_interval(values: np.ndarray) -> tuple[float, float]:
    """The mean's 95% interval, by the bias-corrected and accelerated bootstrap."""
    if len(values) < _FEWEST_FOR_AN_INTERVAL:
        return nan, nan
    if np.ptp(values) < 1e-9:
        return float(values[0]), float(values[0])
    # Sorted, so that the patients' order decides nothing.
    found = stats.bootstrap((np.sort(values),), np.mean, n_resamples=_RESAMPLES, batch=1000, rng=0)
    return float(found.confidence_interval.low), float(found.confidence_interval.high)


def holm(p_values: Sequence[float]) -> list[float]:
    order = np.argsort(p_values, kind="stable")
    adjusted = np.maximum.accumulate(np.array(p_values)[order] * np.arange(len(order), 0, -1))
    return [float(min(1, p)) for p in adjusted[np.argsort(order)]]


def paired_tests(scores: Mapping[str, np.ndarray]) -> list[dict[str, Any]]:
    """Wilcoxon's two-sided signed-rank test for every two models, the higher mean first, with Holm's correction."""
    rows: list[dict[str, Any]] = []
    for first, second in combinations(sorted(scores, key=lambda model: -scores[model].mean()), 2):
        # Rounding lets equal differences tie.
        differences = np.round(scores[first] - scores[second], 8)
        low, high = mean_interval(differences)
        p = float(stats.wilcoxon(differences).pvalue) if differences.any() else 1.0
        rows.append(
            {"model": first, "against": second, "n": len(differences), "difference": float(differences.mean())}
            | {"low": low, "high": high, "better_in": int((differences > 0).sum())}
            | {"worse_in": int((differences < 0).sum()), "p": p}
        )
    return [row | {"p_holm": p} for row, p in zip(rows, holm([row["p"] for row in rows]), strict=True)]


def friedman(scores: Mapping[str, np.ndarray]) -> list[dict[str, Any]]:
    """Each model's mean rank, from 1 for the highest score; and Friedman's test, which needs three models."""
    table = np.array(list(scores.values()))
    can_test = len(table) > 2 and table.shape[1] > 1 and np.ptp(table, axis=0).any()
    statistic, p = stats.friedmanchisquare(*table) if can_test else (nan, nan)
    return [
        {"model": model, "n": table.shape[1], "mean_rank": float(rank), "friedman": float(statistic), "p": float(p)}
        for model, rank in zip(scores, stats.rankdata(-table, axis=0).mean(axis=1), strict=True)
    ]
