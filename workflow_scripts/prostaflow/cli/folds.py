"""`folds`: copies of a study's case tables, with the folds that it drew."""

import re
from collections import defaultdict
from itertools import count
from pathlib import Path

from prostaflow.errors import UserError
from prostaflow.pipeline.loading import load_study
from prostaflow.study.case_table import read_case_table, table_as_csv
from prostaflow.study.paths import resolve_path


def write_folds(study_file: Path) -> None:
    study = load_study(study_file)
    tables: dict[Path, dict[str, int]] = defaultdict(dict)
    for case, fold in study.fold_of.items():
        if typed := study.cohorts[case.cohort].settings.cases:
            tables[Path(resolve_path(study_file.absolute().parent, typed))][case.row.origin] = fold
    if not tables:
        raise UserError(
            f"{study_file} divides no case table into folds. The results' splits.csv has every case's role."
        )
    # Beside the table, to which its paths are relative.
    for table, fold_of in tables.items():
        text, stem = _with_folds(table, fold_of), re.sub(r"\.folds\d*$", "", table.stem)
        names = (table.with_name(f"{stem}.folds{number if number > 1 else ''}.csv") for number in count(1))
        copy = next(name for name in names if not name.exists() or name.read_bytes() == text)
        copy.write_bytes(text)
        print(f"Wrote {copy}")
    print("Give it as the cohort's `cases`. Leave `fold` empty in the rows that you add, and no patient will move.")


def _with_folds(table: Path, fold_of: dict[str, int]) -> bytes:
    """`fold_of` is by a row's origin. The other cells stay as they were typed."""
    rows = [
        row.cells | row.typed | {"fold": str(fold_of.get(row.origin, row.cells.get("fold", "")))}
        for row in read_case_table(table)
    ]
    return table_as_csv(rows)
