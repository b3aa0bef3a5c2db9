"""A case table's rows as text, however a spreadsheet saved them."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from prostaflow.errors import UserError
from prostaflow.study.id_columns import may_name_patient, names_patient
from prostaflow.study.spelling import is_placeholder, words

FILE_COLUMNS = ("image", "mask", "gland", "pz", "cg")
_MAX_BYTES = 2**25
# On average. A column with larger groups names something else, such as a trial.
_MOST_SCANS_A_PATIENT = 4


@dataclass(frozen=True)
class Row:
    origin: str
    """Where to tell the user to look."""
    cells: dict[str, str]
    typed: dict[str, str] = field(default_factory=dict)
    """Those of its cells that were tidied, as they were. A path needs them so."""

    def path(self, column: str) -> str:
        return self.typed.get(column) or self.cells.get(column, "")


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
                if repeated := [name for name, count in Counter(header).items() if name and count > 1]:
                    raise UserError(f"{path}: two columns are named `{repeated[0]}`. Rename one.")
                rows = [_row(header, cells, f"{path}, line {reader.line_num}") for cells in reader if cells]
                return _with_clear_patients([row for row in rows if any(row.cells.values())], path)
        except csv.Error as error:
            raise UserError(f"{path}, line {reader.line_num}: {error}. Check the quotes.") from error
    raise UserError(
        f"{path}: no row names the columns `case` and `image`. "
        "Start the table with `case,image,mask`, separated by commas, semicolons or tabs."
    )


def table_as_csv(rows: Sequence[Mapping[str, str]]) -> bytes:
    """For this module to read again, so every cell stays as it is."""
    writer = csv.DictWriter(text := io.StringIO(), list(rows[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode()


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
    typed = {name: cell for name, cell in zip(header, cells, strict=False) if name}
    tidied = {name: _tidied(name, cell) for name, cell in typed.items()}
    return Row(origin, tidied, {name: cell for name, cell in typed.items() if cell != tidied[name]})


def _tidied(column: str, cell: str) -> str:
    """Names that look the same are the same, whatever their spaces and accents are made of. Paths stay as typed."""
    return cell if column in FILE_COLUMNS else unicodedata.normalize("NFC", " ".join(cell.split()))


def _with_clear_patients(rows: list[Row], path: Path) -> list[Row]:
    """Misreading who is who would put one patient on both sides of a run."""
    columns = rows[0].cells if rows else {}
    if not any(map(names_patient, columns)):
        for column in filter(may_name_patient, columns):
            values = [words(row.cells[column]) for row in rows if row.cells[column]]
            if len(values) / _MOST_SCANS_A_PATIENT <= len(set(values)) < len(values) and len(set(values)) > 1:
                raise UserError(
                    f"{path}: the column `{column}` may group scans by patient. If it does, rename it to `patient`. "
                    "If not, add a `patient` column."
                )
    for column in filter(names_patient, columns):
        for row in rows:
            if re.fullmatch(r"\d([.,]\d+)?E\+\d+", row.cells[column]):
                raise UserError(
                    f"{row.origin}: a spreadsheet has rounded `{column}` to {row.cells[column]}, so patients cannot "
                    "be told apart. Format the column as text, and enter the ids again."
                )
    counts = Counter(row.cells.get("patient") or row.cells["case"] for row in rows)
    for row in rows:
        if (
            (patient := row.cells.get("patient"))
            and counts[patient] > 1
            and is_placeholder(patient)
            and patient.strip("0xX")
        ):
            raise UserError(
                f"{row.origin}, case {row.cells['case']!r}: `patient` is {patient!r} in several rows, which names "
                "nobody. Give each patient an id of their own."
            )
    blank = next((row for row in rows if not row.cells.get("patient")), None)
    # Blanks are clear where only repeated patients are named. Merged cells name each patient once.
    if blank and any(counts[row.cells.get("patient", "")] == 1 for row in rows if row.cells.get("patient")):
        raise UserError(
            f"{blank.origin}, case {blank.cells['case']!r}: `patient` is empty, though other rows have one. "
            "Fill it in, or delete the row if it is no case."
        )
    return rows
