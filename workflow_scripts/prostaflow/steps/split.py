"""Write splits.csv, once sure that no scan is on both sides of a run under two names."""

from pathlib import Path
from typing import Any

from prostaflow.errors import UserError
from prostaflow.report.csv_files import write_csv

_COLUMNS = ("setup", "fold", "cohort", "case", "patient", "role", "reason")


def run(inputs: dict[str, Path], settings: dict[str, Any], out: Path) -> None:
    rows = [dict(zip(_COLUMNS, values, strict=True)) for values in settings["rows"]]
    fingerprints = {case: path.read_text() for case, path in inputs.items()}
    sides: dict[str, dict[tuple[str, int, str], str]] = {"train": {}, "test": {}}
    for row in rows:
        if row["role"] in sides:
            case = f"{row['cohort']}/{row['case']}"
            sides[row["role"]][row["setup"], row["fold"], fingerprints[case]] = case
    if leaks := {
        tuple(sorted((case, sides["test"][scan]))) for scan, case in sides["train"].items() if scan in sides["test"]
    }:
        listing = "".join(f"\n  {first} and {second}" for first, second in sorted(leaks))
        raise UserError(
            "these cases are the same scan, and one would train a model that is tested on the other. "
            f"List one of each pair under its cohort's `exclude`, or give both one `patient` in one table:{listing}"
        )
    write_csv(out / "splits.csv", rows)
