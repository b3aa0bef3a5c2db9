"""The results table, in Markdown that also lines up in a terminal."""

from collections.abc import Mapping, Sequence
from math import isnan
from typing import Any

_NAMES = {"model": "Model", "setup": "Setup", "cohort": "Tested on", "region": "Region"}
_COUNTS = {"n": "n", "failures": "Failed", "unscored": "Unscored"}
_METRICS = {"dsc_pct": "DSC %", "hd_mm": "HD mm", "hd95_mm": "HD95 mm", "assd_mm": "ASSD mm", "ravd_pct": "RAVD %"}


def summary_markdown(summary: Sequence[Mapping[str, Any]], task: str, synthetic: Sequence[str]) -> str:
    counts = [column for column in _COUNTS if column != "unscored" or any(row[column] for row in summary)]
    header = [*_NAMES.values(), *(_COUNTS[column] for column in counts), *_METRICS.values()]
    rows = [
        [*(str(row[column]) for column in (*_NAMES, *counts)), *(_estimate(row, metric) for metric in _METRICS)]
        for row in summary
    ]
    notes = ["Mean ± standard deviation over n patients. A failure is an empty prediction, and counts in every mean."]
    if task == "zones":
        notes.append("The gland mask was given, so these figures are higher than a fully automatic method's.")
    if synthetic:
        notes.append(f"The data are synthetic ({', '.join(synthetic)}): these figures say nothing about real patients.")
    return markdown_table(header, rows, text_columns=len(_NAMES)) + "\n" + "\n".join(notes) + "\n"


def markdown_table(header: Sequence[str], rows: Sequence[Sequence[str]], text_columns: int) -> str:
    """The first `text_columns` are set left, and the numbers right."""
    widths = [max(2, *map(len, column)) for column in zip(header, *rows, strict=True)]
    rule = ["-" * width if index < text_columns else "-" * (width - 1) + ":" for index, width in enumerate(widths)]
    lines = []
    for cells in (header, rule, *rows):
        padded = (
            cell.ljust(width) if index < text_columns else cell.rjust(width)
            for index, (cell, width) in enumerate(zip(cells, widths, strict=True))
        )
        lines.append(f"| {' | '.join(padded)} |\n")
    return "".join(lines)


def _estimate(row: Mapping[str, Any], metric: str) -> str:
    mean, deviation = row[f"{metric}_mean"], row[f"{metric}_sd"]
    if isnan(mean):
        return "n/a"
    return f"{mean:.1f}" if isnan(deviation) else f"{mean:.1f} ± {deviation:.1f}"
