"""Rows of the summary as a table of means and deviations over patients."""

from collections.abc import Mapping, Sequence
from math import nan

from prostaflow.report.tables import Table, estimate
from prostaflow.scoring.columns import DEFAULT_TOLERANCE_MM, HEADLINE_METRICS, TOLERANCE, Row
from prostaflow.scoring.summary import by_repeat

_NAMES = {"model": "Model", "setup": "Setup", "cohort": "Tested on", "region": "Region"}
_COUNTS = {"n": "n", "failures": "Failed", "unscored": "Unscored"}
HEADINGS = {"dsc_pct": "DSC %", "hd_mm": "HD mm", "hd95_mm": "HD95 mm", "assd_mm": "ASSD mm", "ravd_pct": "RAVD %"}
_REPEATS_NOTE = "Repeat SD is the standard deviation of the mean DSC between the repeated trainings."
_NOTE = "Mean ± standard deviation over n patients. A failure is an empty prediction, and counts in every mean."


def headings(cases: Sequence[Row]) -> dict[str, str]:
    """Of the headline metrics, with the tolerance that these cases were scored at."""
    tolerance_mm = float(cases[0].get(TOLERANCE, 0)) if cases else DEFAULT_TOLERANCE_MM
    named = HEADINGS | {"surface_dice_pct": f"Surface Dice {tolerance_mm:g} mm %"}
    return {metric: named[metric] for metric in HEADLINE_METRICS}


def has_repeats(summary: Sequence[Row]) -> bool:
    return any(row.get("repeats") for row in summary)


def repeat_sd(row: Row) -> str:
    return estimate(row.get("dsc_pct_repeat_sd", nan))


def summary_table(summary: Sequence[Row], metrics: Mapping[str, str], notes: Sequence[str]) -> Table:
    """`metrics` has the heading of each metric to show."""
    counts = [column for column in _COUNTS if column != "unscored" or any(int(row[column]) for row in summary)]
    rows = [
        [str(row[column]) for column in (*_NAMES, *counts)]
        + [estimate(row[f"{metric}_mean"], row[f"{metric}_sd"], decimals=1) for metric in metrics]
        for row in summary
    ]
    header = [*_NAMES.values(), *(_COUNTS[column] for column in counts), *metrics.values()]
    if has_repeats(summary):
        header, notes = [*header, "Repeat SD"], [_REPEATS_NOTE, *notes]
        rows = [[*cells, repeat_sd(row)] for cells, row in zip(rows, summary, strict=True)]
    return Table(header, rows, "l" * len(_NAMES) + "r" * (len(header) - len(_NAMES)), [_NOTE, *notes])


def summary_records(summary: Sequence[Row], metrics: Mapping[str, str]) -> list[Row]:
    columns = [*_NAMES, *_COUNTS, *(f"{metric}_{part}" for metric in metrics for part in ("mean", "sd"))]
    return [{column: row[column] for column in columns} for row in summary]


def cases_table(cases: Sequence[Row], notes: Sequence[str]) -> Table:
    names = {"model": "Model", "setup": "Setup", "fold": "Fold", "cohort": "Cohort", "case": "Case", "region": "Region"}
    if len(by_repeat(cases)) > 1:
        names["repeat"] = "Repeat"
    metrics = ("dsc_pct", "hd95_mm", "ravd_pct")
    rows = [[row[name] for name in names] + [estimate(row[metric], decimals=1) for metric in metrics] for row in cases]
    header = [*names.values(), *(HEADINGS[metric] for metric in metrics)]
    return Table(header, rows, "llrlll".ljust(len(header), "r"), ["Each prediction's scores.", *notes])
