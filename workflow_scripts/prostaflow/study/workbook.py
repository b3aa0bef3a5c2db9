"""A case table in an Excel workbook, as the CSV text that it would be saved as."""

import csv
import io
import re
from datetime import date
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import openpyxl

from prostaflow.errors import UserError

_MAX_UNPACKED_BYTES = 2**28


def workbook_as_csv(path: Path) -> str:
    try:
        with ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > _MAX_UNPACKED_BYTES:
                raise UserError(f"{path} unpacks to more than 256 MiB, so it is not a case table. Check the path.")
        values, formulas = (openpyxl.load_workbook(path, data_only=computed) for computed in (True, False))
    except (UserError, MemoryError):
        raise
    except Exception as error:  # openpyxl raises errors of many kinds on a damaged file
        raise UserError(f"{path} cannot be read as a workbook. Save it again, without a password.") from error
    sheets = [sheet for sheet in values.worksheets if any(map(_is_header, sheet.iter_rows(values_only=True)))]
    if len(sheets) > 1:
        raise UserError(f"{path}: the sheets {sheets[0].title!r} and {sheets[1].title!r} both list cases. Keep one.")
    text = io.StringIO()
    for sheet in sheets:
        for cell in (cell for row in formulas[sheet.title].iter_rows() for cell in row if cell.data_type == "f"):
            if sheet[cell.coordinate].value is None and sheet[cell.coordinate].data_type == "n":
                raise UserError(f"{path}: {cell.coordinate} is a formula with no value. Open the file and save it.")
        csv.writer(text).writerows(map(_shown, row) for row in sheet.iter_rows())
    return text.getvalue()


def _is_header(values: tuple[Any, ...]) -> bool:
    return {"case", "image"} <= {str(value).strip().lower() for value in values}


def _shown(cell: Any) -> str:
    value = cell.value
    if isinstance(value, date):
        return value.isoformat().removesuffix("T00:00:00")
    if isinstance(value, int) and re.fullmatch("0+", cell.number_format):
        return str(value).zfill(len(cell.number_format))  # an id such as 001
    return "" if value is None else str(value)
