"""Rows of the summary as a table of means and deviations over patients."""

from collections.abc import Mapping, Sequence

from prostaflow.report.tables import Table, estimate
from prostaflow.scoring.columns import Row

_NAMES = {"model": "Model", "setup": "Setup", "cohort": "Tested on", "region": "Region"}
_COUNTS = {"n": "n", "failures": "Failed", "unscored": "Unscored"}
HEADINGS = {"dsc_pct": "DSC %", "hd_mm": "HD mm", "hd95_mm": "HD95 mm", "assd_mm": "ASSD mm", "ravd_pct": "RAVD %"}
_NOTE = "Mean ± standard deviation over n patients. A failure is an empty prediction, and counts in every mean."


def summary_table(summary: Sequence[Row], metrics: Mapping[str, str], notes: Sequence[str]) -> Table:
    """`metrics` has the heading of each metric to show."""
    counts = [column for column in _COUNTS if column != "unscored" or any(int(row[column]) for row in summary)]
    rows = [
        [str(row[column]) for column in (*_NAMES, *counts)]
        + [estimate(row[f"{metric}_mean"], row[f"{metric}_sd"], decimals=1) for metric in metrics]
        for row in summary
    ]
    header = [*_NAMES.values(), *(_COUNTS[column] for column in counts), *metrics.values()]
    return Table(header, rows, "l" * len(_NAMES) + "r" * (len(counts) + len(metrics)), [_NOTE, *notes])


def summary_records(summary: Sequence[Row], metrics: Mapping[str, str]) -> list[Row]:
    columns = [*_NAMES, *_COUNTS, *(f"{metric}_{part}" for metric in metrics for part in ("mean", "sd"))]
    return [{column: row[column] for column in columns} for row in summary]


def cases_table(cases: Sequence[Row], notes: Sequence[str]) -> Table:
    names = {"model": "Model", "setup": "Setup", "fold": "Fold", "cohort": "Cohort", "case": "Case", "region": "Region"}
    metrics = ("dsc_pct", "hd95_mm", "ravd_pct")
    rows = [[row[name] for name in names] + [estimate(row[metric], decimals=1) for metric in metrics] for row in cases]
    header = [*names.values(), *(HEADINGS[metric] for metric in metrics)]
    return Table(header, rows, "llrlllrrr", ["Each prediction's scores.", *notes])
