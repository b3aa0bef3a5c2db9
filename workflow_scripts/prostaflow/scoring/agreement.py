"""How well predicted volumes agree with the references'."""

from collections.abc import Sequence
from math import nan
from statistics import fmean, pvariance, variance

import numpy as np
from scipy.special import fdtri, stdtrit

from prostaflow.scoring.columns import VOLUMES, Row
from prostaflow.scoring.summary import GROUP, grouped

ICC_FORM = "ICC(A,1): two-way, absolute agreement, single measurement"
AGREEMENT = ("bias_ml", "bias_low_ml", "bias_high_ml", "lower_limit_ml", "upper_limit_ml", "icc", "icc_low", "icc_high")
_FEWEST_PATIENTS = 3


def agreement(cases: Sequence[Row]) -> list[Row]:
    """A row for each model, setup, cohort and region. An empty mask has a volume of 0, on either side."""
    rows = []
    for group, own in grouped(cases, *GROUP).items():
        patients = list(grouped(own, "patient").values())
        differences = [[row["predicted_ml"] - row["reference_ml"] for row in each] for each in patients]
        first = np.array([[each[0][name] for name in VOLUMES] for each in patients])
        icc = dict(zip(("icc", "icc_low", "icc_high"), intraclass_correlation(first), strict=True))
        named = dict(zip(GROUP, group, strict=True))
        rows.append(named | {"n": len(patients)} | bland_altman(differences) | icc | {"icc_form": ICC_FORM})
    return rows


def bland_altman(differences: Sequence[Sequence[float]]) -> Row:
    """Each patient may have several. The limits are those of a single one (Bland and Altman, 1999)."""
    means, count = list(map(fmean, differences)), len(differences)
    bias, margin, limit = fmean(means), nan, nan
    if count >= _FEWEST_PATIENTS:
        margin = float(stdtrit(count - 1, 0.975)) * (variance(means) / count) ** 0.5
        limit = 1.96 * (variance(means) + fmean(map(pvariance, differences))) ** 0.5
    interval = {"bias_low_ml": bias - margin, "bias_high_ml": bias + margin}
    return {"bias_ml": bias, **interval, "lower_limit_ml": bias - limit, "upper_limit_ml": bias + limit}


def intraclass_correlation(table: np.ndarray) -> tuple[float, float, float]:
    """ICC(A,1) of [patient, rater], and its 95% interval (McGraw and Wong, 1996)."""
    n, k = table.shape
    if n < _FEWEST_PATIENTS or not np.ptp(table.mean(axis=1)):
        return nan, nan, nan
    patients, raters = k * table.mean(axis=1).var(ddof=1), n * table.mean(axis=0).var(ddof=1)
    residuals = table - table.mean(axis=1, keepdims=True) - table.mean(axis=0) + table.mean()
    error = (residuals**2).sum() / ((n - 1) * (k - 1))
    icc = (patients - error) / (patients + (k - 1) * error + k * (raters - error) / n)
    if icc > 1 - 1e-12:
        return 1.0, 1.0, 1.0
    a, b = k * icc / (n * (1 - icc)), 1 + k * icc * (n - 1) / (n * (1 - icc))
    freedom = (a * raters + b * error) ** 2 / ((a * raters) ** 2 / (k - 1) + (b * error) ** 2 / ((n - 1) * (k - 1)))
    lower, upper = fdtri(n - 1, freedom, 0.975), fdtri(freedom, n - 1, 0.975)
    rest = k * raters + (k * n - k - n) * error
    low = n * (patients - lower * error) / (lower * rest + n * patients)
    return float(icc), float(low), float(n * (upper * patients - error) / (rest + n * upper * patients))
