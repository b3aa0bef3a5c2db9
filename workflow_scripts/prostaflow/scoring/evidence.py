"""A study's intervals, paired tests and ranks, from its per-case scores."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from math import inf

import numpy as np

from prostaflow.scoring.columns import HEADLINE_METRICS, Row
from prostaflow.scoring.statistics import friedman, mean_interval, paired_tests
from prostaflow.scoring.summary import by_patient, grouped

# No cohort or region can have this name.
OVERALL = "(all)"


@dataclass(frozen=True)
class Evidence:
    intervals: list[Row] = field(default_factory=list)
    comparisons: list[Row] = field(default_factory=list)
    ranks: list[Row] = field(default_factory=list)


def weigh(cases: Sequence[Row]) -> Evidence:
    """For each setup, cohort and region; and for each setup's DSC over all."""
    evidence = Evidence()
    for names, rows, metrics in _groups([row for row in cases if row["status"] != "empty_reference"]):
        group, models = dict(zip(("setup", "cohort", "region"), names, strict=True)), grouped(rows, "model")
        for metric in metrics:
            scores = {model: _patients_means(its_rows, metric) for (model,), its_rows in models.items()}
            for model, values in scores.items():
                low, high = mean_interval(values, 0, 100 if metric == "dsc_pct" else inf)
                estimate = {"metric": metric, "n": len(values), "mean": float(values.mean()), "low": low, "high": high}
                evidence.intervals.append(group | {"model": model} | estimate)
            if metric == "dsc_pct":
                evidence.comparisons.extend(group | row for row in paired_tests(scores))
                evidence.ranks.extend(group | row for row in friedman(scores))
    return evidence


def _groups(cases: Sequence[Row]) -> Iterator[tuple[tuple[str, ...], list[Row], Sequence[str]]]:
    for (setup,), rows in grouped(cases, "setup").items():
        yield (setup, OVERALL, OVERALL), rows, ("dsc_pct",)
        for names, its_rows in grouped(rows, "setup", "cohort", "region").items():
            yield names, its_rows, HEADLINE_METRICS


def _patients_means(rows: list[Row], metric: str) -> np.ndarray:
    """Every model of a setup is tested on the same cases, so sorting pairs them."""
    return np.array(by_patient(sorted(rows, key=lambda row: row["patient"]), metric))
