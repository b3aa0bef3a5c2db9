"""A case table's rows as text, however a spreadsheet saved them."""

import csv
import io
import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from prostaflow.errors import UserError

FILE_COLUMNS = ("image", "mask", "gland", "pz", "cg")
_MAX_BYTES = 2**25


@dataclass(frozen=True)
class Row:
    origin: str
    """Where to tell the user to look."""
    cells: dict[str, str]


def column_name(text: str) -> str:
    return text.strip().lower()


def read_case_table(path: Path) -> list[Row]:
    text = _read_text(path)
    for delimiter in ",;\t":
        reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=delimiter != "\t")
        try:
            # Anything above the header is a title.
            header = next(
                (names for cells in reader if {"case", "image"} <= set(names := list(map(column_name, cells)))), None
            )
            if header:
                if repeated := [name for name in header if name and header.count(name) > 1]:
                    raise UserError(f"{path}: two columns are named `{repeated[0]}`. Rename one.")
                rows = [_row(header, cells, f"{path}, line {reader.line_num}") for cells in reader]
                return _with_clear_patients([row for row in rows if any(row.cells.values())], path)
        except csv.Error as error:
            raise UserError(f"{path}, line {reader.line_num}: {error}. Check the quotes.") from error
    raise UserError(
        f"{path}: no row names the columns `case` and `image`. "
        "Start the table with `case,image,mask`, separated by commas, semicolons or tabs."
    )


def _read_text(path: Path) -> str:
    try:
        if path.stat().st_size > _MAX_BYTES:
            raise UserError(f"{path} is larger than 32 MiB, so it is not a case table. Check the path.")
        if path.suffix.lower() in (".xlsx", ".xlsm"):
            from prostaflow.study.workbook import workbook_as_csv  # openpyxl is slow to import

            return workbook_as_csv(path)
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise UserError(f"{path} cannot be read ({error.strerror}). Paths are relative to the study file.") from error
    except UnicodeDecodeError as error:
        raise UserError(f"{path} is not UTF-8 text. In a spreadsheet, save it as 'CSV UTF-8' or as .xlsx.") from error


def _row(header: list[str], cells: list[str], origin: str) -> Row:
    cells = [cell.strip() for cell in cells]
    if any(cells[len(header) :]):
        raise UserError(
            f"{origin}: there are more values than columns. Put quotes around a value that holds the separator."
        )
    if any("\n" in cell and cell.count(",") + cell.count(";") + cell.count("\t") >= len(header) for cell in cells):
        raise UserError(f"{origin}: a value runs over whole rows. Close its quote.")
    cells += [""] * (len(header) - len(cells))
    return Row(origin, {name: _tidied(name, cell) for name, cell in zip(header, cells, strict=False) if name})


def _tidied(column: str, cell: str) -> str:
    """Names that look the same are the same, whatever their spaces and accents are made of. Paths stay as typed."""
    return cell if column in FILE_COLUMNS else unicodedata.normalize("NFC", " ".join(cell.split()))


def _with_clear_patients(rows: list[Row], path: Path) -> list[Row]:
    """Misreading who is who would put one patient on both sides of a run."""
    columns = rows[0].cells if rows else {}
    for column in columns if "patient" not in columns else ():
        values = [row.cells[column] for row in rows if row.cells[column]]
        if re.fullmatch(r"(patient|subject)s?[\W_]*(id|no|nr|number|name)?", column) and len(set(values)) < len(values):
            raise UserError(f"{path}: the column `{column}` seems to group scans by patient. Rename it to `patient`.")
    counts = Counter(row.cells.get("patient") or row.cells["case"] for row in rows)
    blank = next((row for row in rows if not row.cells.get("patient")), None)
    # Blanks are clear where only repeated patients are named. Merged cells name each patient once.
    if blank and any(counts[row.cells.get("patient", "")] == 1 for row in rows if row.cells.get("patient")):
        raise UserError(
            f"{blank.origin}, case {blank.cells['case']!r}: `patient` is empty, though other rows have one. "
            "Fill it in, or delete the row if it is no case."
        )
    return rows
