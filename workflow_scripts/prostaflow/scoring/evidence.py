"""A study's intervals, paired tests and ranks, from its per-case scores."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from math import inf
from statistics import fmean

import numpy as np

from prostaflow.scoring.columns import HEADLINE_METRICS, Row, case_key
from prostaflow.scoring.statistics import Scores, corrected, friedman, mean_interval, paired_test, paired_tests
from prostaflow.scoring.summary import by_patient, by_repeat, grouped

# No cohort or region can have this name.
OVERALL = "(all)"
_PERCENTAGES = ("dsc_pct", "surface_dice_pct")


@dataclass(frozen=True)
class Evidence:
    intervals: list[Row] = field(default_factory=list)
    comparisons: list[Row] = field(default_factory=list)
    ranks: list[Row] = field(default_factory=list)
    setup_comparisons: list[Row] = field(default_factory=list)

    def pooled_dsc(self) -> list[Row]:
        """The interval of each setup, region and model, over all cohorts."""
        means = (row for row in self.intervals if row["metric"] == "dsc_pct")
        # A region has rows over all cohorts only if there are several.
        groups = grouped(means, "setup", "region").values()
        return [row for own in groups for row in [each for each in own if each["cohort"] == OVERALL] or own]


def weigh(cases: Sequence[Row], trained: Collection[str] = ()) -> Evidence:
    """For each setup, cohort and region; and for the DSC over all cohorts. Setups differ only for `trained` models."""
    evidence, scored = Evidence(), [row for row in cases if row["status"] != "empty_reference"]
    for names, rows, metrics in _groups(scored):
        group, models = dict(zip(("setup", "cohort", "region"), names, strict=True)), grouped(rows, "model")
        for metric in metrics:
            scores = {model: _scores(its_rows, metric) for (model,), its_rows in models.items()}
            for model, each in scores.items():
                low, high = metric_interval(each.patients, metric)
                estimate = {"metric": metric, "n": len(each.patients), "mean": fmean(each.patients)}
                evidence.intervals.append(group | {"model": model} | estimate | {"low": low, "high": high})
            if metric == "dsc_pct":
                evidence.comparisons.extend(group | row for row in paired_tests(scores))
                evidence.ranks.extend(
                    group | row for row in friedman({model: each.patients for model, each in scores.items()})
                )
    for (model, cohort, region), rows in grouped(scored, "model", "cohort", "region").items():
        if model in trained:
            group = {"model": model, "cohort": cohort, "region": region}
            evidence.setup_comparisons.extend(group | row for row in corrected(list(_between_setups(rows))))
    return evidence


def metric_interval(values: np.ndarray, metric: str) -> tuple[float, float]:
    return mean_interval(values, 0, 100 if metric in _PERCENTAGES else inf)


def _groups(cases: Sequence[Row]) -> Iterator[tuple[tuple[str, ...], list[Row], Sequence[str]]]:
    for (setup,), rows in grouped(cases, "setup").items():
        regions = {model: {row["region"] for row in own} for (model,), own in grouped(rows, "model").items()}
        # A mean over fewer regions is no match for one over all.
        most = max(regions.values(), key=len)
        yield (setup, OVERALL, OVERALL), [row for row in rows if regions[row["model"]] == most], ("dsc_pct",)
        for (region,), its_rows in grouped(rows, "region").items():
            if len(grouped(its_rows, "cohort")) > 1:
                yield (setup, OVERALL, region), its_rows, ("dsc_pct",)
        for names, its_rows in grouped(rows, "setup", "cohort", "region").items():
            yield names, its_rows, HEADLINE_METRICS


def _between_setups(rows: list[Row]) -> Iterator[Row]:
    """One model's, on the scans that both setups test. The higher mean comes first."""
    for pair in combinations(grouped(rows, "setup").items(), 2):
        if shared := set.intersection(*({case_key(row) for row in own} for _, own in pair)):
            scores = {setup: _scores([row for row in own if case_key(row) in shared]) for (setup,), own in pair}
            first, second = sorted(scores, key=lambda setup: -fmean(scores[setup].patients))
            yield {"setup": first, "against": second} | paired_test(scores[first], scores[second])


def _scores(rows: list[Row], metric: str = "dsc_pct") -> Scores:
    """Those that are compared have the same cases, so sorting pairs them."""
    patients = by_patient(sorted(rows, key=lambda row: row["patient"]), metric)
    return Scores(np.array(patients), [fmean(by_patient(repeat, metric)) for repeat in by_repeat(rows)])
