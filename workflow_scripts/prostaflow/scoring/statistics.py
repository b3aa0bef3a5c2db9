"""Intervals and tests. Each value is one patient's, and a patient has the same place in every model's array."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from math import exp, inf, isnan, log, nan
from statistics import fmean

import numpy as np
from scipy import optimize, stats

from prostaflow.scoring.columns import Row

_RESAMPLES, _LEAST_P = 9999, 1e-12
_FEWEST_FOR_AN_INTERVAL = 5
# Patients. With more, the normal and chi-squared approximations are close.
_MOST_FOR_EXACT_WILCOXON, _MOST_FOR_PERMUTED_FRIEDMAN = 200, 50


def mean_interval(values: np.ndarray, least: float = -inf, most: float = inf) -> tuple[float, float]:
    """The mean's 95% interval, within the values that are possible.

    It spans Student's t interval and the BCa bootstrap's. The first misses skew, and the second is too narrow for few
    patients.
    """
    if len(values) < _FEWEST_FOR_AN_INTERVAL:
        return nan, nan
    if np.ptp(values) < 1e-9:
        return float(values[0]), float(values[0])
    values = np.sort(values)  # so that the patients' order decides nothing
    bootstrap = stats.bootstrap((values,), np.mean, n_resamples=_RESAMPLES, batch=1000, rng=0)
    ends = [*bootstrap.confidence_interval, *stats.t.interval(0.95, len(values) - 1, values.mean(), stats.sem(values))]
    return float(max(least, np.nanmin(ends))), float(min(most, np.nanmax(ends)))


def signed_rank_p(differences: np.ndarray) -> float:
    """Wilcoxon's two-sided p, without the zeros and with mean ranks for ties. SciPy's is exact only without both."""
    differences = differences[differences != 0]
    if len(differences) > _MOST_FOR_EXACT_WILCOXON:
        return float(stats.wilcoxon(differences, method="asymptotic", correction=True).pvalue)
    # Doubled, a mean rank is a whole number.
    ranks = np.rint(2 * stats.rankdata(np.abs(differences))).astype(int)
    chance_of_sum = np.zeros(ranks.sum() + 1)
    chance_of_sum[0] = 1
    for rank in ranks:
        chance_of_sum = (chance_of_sum + np.roll(chance_of_sum, rank)) / 2
    smaller = min(ranks[differences > 0].sum(), ranks[differences < 0].sum())
    return float(min(1, 2 * chance_of_sum[: smaller + 1].sum()))


def holm(p_values: Sequence[float]) -> list[float]:
    order = np.argsort(p_values, kind="stable")
    adjusted = np.maximum.accumulate(np.array(p_values)[order] * np.arange(len(order), 0, -1))
    return [float(min(1, p)) for p in adjusted[np.argsort(order)]]


@dataclass(frozen=True)
class Scores:
    patients: np.ndarray
    """Each one's mean over the repeats."""
    repeats: Sequence[float] = ()
    """Each one's mean over the patients."""


def paired_tests(scores: Mapping[str, Scores]) -> list[Row]:
    """For every two models, the higher mean first."""
    ordered = sorted(scores, key=lambda model: -fmean(scores[model].patients))
    pairs = combinations(ordered, 2)
    return corrected([{"model": a, "against": b} | paired_test(scores[a], scores[b]) for a, b in pairs])


def paired_test(first: Scores, second: Scores) -> Row:
    """Wilcoxon's two-sided signed-rank test; and with repeats, a test that counts their spread too."""
    # Rounding lets equal differences tie, and sorting keeps the patients' order out of the last digit.
    differences = np.sort(np.round(first.patients - second.patients, 8))
    low, high = mean_interval(differences, -100, 100)
    row = {"n": len(differences), "difference": float(differences.mean()), "low": low, "high": high}
    row |= {"better_in": int((differences > 0).sum()), "worse_in": int((differences < 0).sum())}
    row["p"] = signed_rank_p(differences)
    if repeats := [np.array(each.repeats) for each in (first, second) if len(each.repeats) > 1]:
        row["p_repeats"] = _p_with_repeats(differences, repeats)
    return row


def _p_with_repeats(differences: np.ndarray, repeats: Sequence[np.ndarray]) -> float:
    """A t test whose variance adds the patients' to each model's trainings', each with its own quantile of t.

    That is Banerjee's rule. With few repeats, Welch's finds too many differences.
    """
    if len(differences) < 2:
        return nan
    samples = [differences, *repeats]
    variances = np.array([each.var(ddof=1) / len(each) for each in samples])
    freedoms = np.array([len(each) - 1 for each in samples])

    def lead_past_margin(log_p: float) -> float:
        return float(differences.mean() ** 2 - variances @ stats.t.isf(np.exp(log_p) / 2, freedoms) ** 2)

    if lead_past_margin(0) <= 0:
        return 1.0
    if lead_past_margin(log(_LEAST_P)) >= 0:
        return _LEAST_P
    return exp(optimize.brentq(lead_past_margin, log(_LEAST_P), 0))


def corrected(rows: list[Row]) -> list[Row]:
    """With Holm's correction of each kind of p, over the rows that have one."""
    for name in ("p", "p_repeats"):
        tested = [row for row in rows if not isnan(row.get(name, nan))]
        for row, p in zip(tested, holm([row[name] for row in tested]), strict=True):
            row[f"{name}_holm"] = p
    return rows


def friedman(scores: Mapping[str, np.ndarray]) -> list[Row]:
    """Each model's mean rank, from 1 for the highest score; and Friedman's test, which needs three models."""
    table = np.round(list(scores.values()), 8)
    ranks = stats.rankdata(-table, axis=0)
    can_test = len(table) > 2 and table.shape[1] > 1 and np.ptp(table, axis=0).any()
    statistic, p = stats.friedmanchisquare(*table) if can_test else (nan, nan)
    if can_test and table.shape[1] <= _MOST_FOR_PERMUTED_FRIEDMAN:
        p = _permuted_friedman_p(ranks)
    return [
        {"model": model, "n": table.shape[1], "mean_rank": float(rank), "friedman": float(statistic), "p": float(p)}
        for model, rank in zip(scores, ranks.mean(axis=1), strict=True)
    ]


def _permuted_friedman_p(ranks: np.ndarray) -> float:
    """From shuffling each patient's ranks among the models: in every way, if those are no more than the resamples."""

    def spread(*models: np.ndarray, axis: int) -> np.ndarray:
        return np.asarray(np.sum([model.sum(axis=axis) ** 2 for model in models], axis=0))

    in_order = ranks[:, np.lexsort(ranks)]  # so that the patients' order decides nothing
    options = {"permutation_type": "samples", "alternative": "greater", "n_resamples": _RESAMPLES, "batch": 1000}
    return float(stats.permutation_test(tuple(in_order), spread, rng=0, **options).pvalue)
