"""A case table in an Excel workbook, as the CSV text that it would be saved as."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import closing
from datetime import date
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import openpyxl

from prostaflow.errors import UserError

_MAX_UNPACKED_BYTES = 2**25
# Up to each row's last cell, empty or not. A row has at most 16,384.
_MAX_CELLS = 2**26


def workbook_as_csv(path: Path) -> str:
    try:
        with ZipFile(path) as archive:
            if (
                sum(each.file_size for each in archive.infolist() if each.filename.endswith(".xml"))
                > _MAX_UNPACKED_BYTES
            ):
                raise UserError(
                    f"{path} unpacks to more than 32 MiB of text, so it is not a case table. Check the path."
                )
        # Read-only, as otherwise one formatted cell far away makes openpyxl build every cell before it.
        with (
            closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as values,
            closing(openpyxl.load_workbook(path, read_only=True)) as formulas,
        ):
            sheets = {
                sheet.title: rows for sheet in values.worksheets if _has_header(rows := _filled_rows(sheet, path))
            }
            if len(sheets) > 1:
                raise UserError(f"{path}: the sheets {' and '.join(map(repr, sheets))} all list cases. Keep one.")
            for title in sheets:
                _require_computed(values[title], formulas[title], path)
    except (UserError, MemoryError):
        raise
    except Exception as error:  # openpyxl raises errors of many kinds on a damaged file
        raise UserError(f"{path} cannot be read as a workbook. Save it again, without a password.") from error
    text = io.StringIO()
    for rows in sheets.values():
        csv.writer(text).writerows(rows.get(number, ()) for number in range(1, max(rows) + 1))
    return text.getvalue()


def _rows(sheet: Any, path: Path) -> Iterator[tuple[Any, ...]]:
    sheet.reset_dimensions()  # the stated size includes every cell that was ever formatted
    cells = 0
    for row in sheet.iter_rows():
        if (cells := cells + len(row) + 1) > _MAX_CELLS:
            raise UserError(f"{path}: the sheet {sheet.title!r} is too large. Copy the table to a new workbook.")
        yield row


def _filled_rows(sheet: Any, path: Path) -> dict[int, list[str]]:
    """By the row's number, each up to its last value."""
    filled = {}
    for number, row in enumerate(_rows(sheet, path), 1):
        if used := [cell.column for cell in row if cell.value is not None]:
            filled[number] = list(map(_shown, row[: used[-1]]))
    return filled


def _has_header(rows: dict[int, list[str]]) -> bool:
    return any({"case", "image"} <= {cell.strip().lower() for cell in row} for row in rows.values())


def _require_computed(values: Any, formulas: Any, path: Path) -> None:
    for value_row, formula_row in zip(_rows(values, path), _rows(formulas, path), strict=True):
        for value, formula in zip(value_row, formula_row, strict=True):
            if formula.data_type == "f" and value.value is None and value.data_type == "n":
                raise UserError(f"{path}: {formula.coordinate} is a formula with no value. Open the file and save it.")


def _shown(cell: Any) -> str:
    value = cell.value
    if isinstance(value, date):
        return value.isoformat().removesuffix("T00:00:00")
    if isinstance(value, int) and re.fullmatch("0+", cell.number_format):
        return str(value).zfill(len(cell.number_format))  # an id such as 001
    return "" if value is None else str(value)
