"""Write splits.csv, once sure that no scan is on both sides of a run under two names."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from prostaflow.errors import UserError
from prostaflow.imaging.fingerprints import same_scans
from prostaflow.report.csv_files import write_csv

_COLUMNS = ("setup", "fold", "cohort", "case", "patient", "role", "reason")


def run(inputs: dict[str, Path], settings: dict[str, Any], out: Path) -> None:
    rows = [dict(zip(_COLUMNS, values, strict=True)) for values in settings["rows"]]
    learned_in: dict[str, set[tuple[str, int]]] = defaultdict(set)
    tested_in: dict[str, set[tuple[str, int]]] = defaultdict(set)
    for row in rows:
        if row["role"] in ("train", "pretrain", "test"):
            runs = tested_in if row["role"] == "test" else learned_in
            runs[f"{row['cohort']}/{row['case']}"].add((row["setup"], row["fold"]))
    cases = sorted(inputs)
    twins = [(cases[a], cases[b]) for a, b in same_scans(np.stack([np.load(inputs[case]) for case in cases]))]
    if leaks := [(a, b) for a, b in twins if learned_in[a] & tested_in[b] or learned_in[b] & tested_in[a]]:
        listing = "".join(f"\n  {first} and {second}" for first, second in leaks)
        raise UserError(
            "these cases are the same scan, and one would train a model that is tested on the other. "
            f"List one of each pair under its cohort's `exclude`, or give both one `patient` in one table:{listing}"
        )
    write_csv(out / "splits.csv", rows)
