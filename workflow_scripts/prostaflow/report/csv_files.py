"""CSV in which text stays text, also when a spreadsheet opens it."""

import csv
from collections.abc import Sequence
from itertools import chain
from math import isnan
from pathlib import Path
from typing import Any

from prostaflow.scoring.columns import Row

# A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first.
_GUARDED = ("=", "+", "-", "@", "\t", "\r", "'")


def write_csv(path: Path, rows: Sequence[Row], decimals: int | None = None, columns: Sequence[str] = ()) -> None:
    """`columns` come first, and are the header where there are no rows."""
    with path.open("w", newline="", encoding="utf-8", errors="backslashreplace") as file:
        writer = csv.DictWriter(file, list(dict.fromkeys(chain(columns, *rows))), lineterminator="\n")
        writer.writeheader()
        writer.writerows({column: _cell(value, decimals) for column, value in row.items()} for row in rows)


def read_csv(path: str | Path, number_columns: Sequence[str] = ()) -> list[Row]:
    """What `write_csv` wrote: text, but for `number_columns`."""
    with open(path, newline="", encoding="utf-8") as file:
        return [
            {
                column: float(cell or "nan") if column in number_columns else cell.removeprefix("'")
                for column, cell in row.items()
            }
            for row in csv.DictReader(file)
        ]


def _cell(value: Any, decimals: int | None) -> Any:
    if isinstance(value, float):
        if isnan(value):
            return ""
        return f"{value:.6g}" if decimals is None else f"{value:z.{decimals}f}"
    return f"'{value}" if isinstance(value, str) and value.startswith(_GUARDED) else value
