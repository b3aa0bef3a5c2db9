"""Means and deviations over patients, over folds and over repeats."""

from collections import defaultdict
from collections.abc import Iterable
from math import isnan, nan
from statistics import fmean, stdev

from prostaflow.scoring.columns import METRICS, Row, repeat_of

GROUP = ("model", "setup", "cohort", "region")


def summarise(cases: Iterable[Row]) -> list[Row]:
    """A row for each model, setup, cohort and region. A patient counts once, however often they are scored."""
    return [dict(zip(GROUP, group, strict=True)) | _summary(rows) for group, rows in grouped(cases, *GROUP).items()]


def _summary(rows: list[Row]) -> Row:
    scored = [row for row in rows if row["status"] != "empty_reference"]
    folds = grouped(scored, "fold").values()
    summary: Row = {
        "n": len(grouped(scored, "patient")),
        "scans": len(grouped(scored, "case")),
        "folds": len(folds),
        "failures": sum(row["status"] == "empty_prediction" for row in rows),
        "unscored": len({row["case"] for row in rows if row["status"] == "empty_reference"}),
    }
    repeats = by_repeat(scored)
    if len(repeats) > 1:
        summary["repeats"] = len(repeats)
    for metric in (metric for metric in METRICS if metric in rows[0]):
        by_fold = [fmean(values) for fold in folds if (values := by_patient(fold, metric))]
        for prefix, values in ((metric, by_patient(scored, metric)), (f"{metric}_fold", by_fold)):
            summary[f"{prefix}_mean"] = fmean(values) if values else nan
            summary[f"{prefix}_sd"] = stdev(values) if len(values) > 1 else nan
        if len(repeats) > 1:
            means = [fmean(values) for repeat in repeats if (values := by_patient(repeat, metric))]
            summary[f"{metric}_repeat_sd"] = stdev(means) if len(means) > 1 else nan
    return summary


def by_repeat(rows: Iterable[Row]) -> list[list[Row]]:
    repeats = defaultdict(list)
    for row in rows:
        repeats[repeat_of(row)].append(row)
    return list(repeats.values())


def by_patient(rows: list[Row], metric: str) -> list[float]:
    measured = (row for row in rows if not isnan(row[metric]))
    return [fmean(row[metric] for row in scans) for scans in grouped(measured, "patient").values()]


def grouped(rows: Iterable[Row], *columns: str) -> dict[tuple[str, ...], list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[tuple(row[column] for column in columns)].append(row)
    return groups
