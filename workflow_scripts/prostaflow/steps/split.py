"""Once the check has passed, name each case's patient and write splits.csv. A tested scan's copies do not train."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

from prostaflow.checking.problems import STOP, describe
from prostaflow.errors import UserError
from prostaflow.report.csv_files import read_csv, write_csv
from prostaflow.scoring.columns import case_key
from prostaflow.study.roles import KEPT_OUT, PRETRAINING
from prostaflow.study.twins import patient_names, with_twins

_COLUMNS = ("setup", "fold", "cohort", "case", "patient", "role", "reason")
_PLANNED = ("setup", "fold", "cohort", "case", "role", "reason")


def run(inputs: dict[str, Path], settings: dict[str, Any], out: Path) -> None:
    if stops := [row for row in read_csv(inputs["problems"]) if row["severity"] == STOP]:
        raise UserError("the check stops the study:\n" + "\n".join(map(describe, stops)))
    twins = [(row["first"], row["second"]) for row in read_csv(inputs["shared_scans"])]
    numbers = with_twins({case: number for case, _, number in settings["patients"]}, twins)
    patient_of = patient_names({case: declared for case, declared, _ in settings["patients"]}, numbers)
    rows = [dict(zip(_PLANNED, values, strict=True)) for values in settings["rows"]]
    for row in rows:
        row["patient"] = "" if row["role"] == "excluded" else patient_of[case_key(row)]
    tested = defaultdict(set)
    for row in rows:
        if row["role"] == "test":
            # One pre-training serves every run.
            for training in (_split_name(row), PRETRAINING):
                tested[training].add(patient_of[case_key(row)])
    kept_out: dict[str, list[str]] = {}
    has_cases: dict[str, bool] = defaultdict(bool)
    for row in rows:
        if row["role"] in ("train", "pretrain"):
            training = _split_name(row) if row["role"] == "train" else PRETRAINING
            is_tested = patient_of[case_key(row)] in tested[training]
            kept_out.setdefault(training, []).extend([case_key(row)] * is_tested)
            has_cases[training if row["role"] == "train" else f"pre-training on {row['cohort']}"] |= not is_tested
            row |= {"role": "unused", "reason": KEPT_OUT} if is_tested else {}
    if empty := [training for training, has in has_cases.items() if not has]:
        raise UserError(
            f"{empty[0]} has no case to train on, as each is the same scan as a tested one. "
            "See check/shared_scans.csv among the results, and train on other scans."
        )
    write_csv(out / "splits.csv", rows, columns=_COLUMNS)
    (out / "patients.json").write_text(json.dumps(patient_of) + "\n")
    (out / "kept_out.json").write_text(json.dumps({name: sorted(set(keys)) for name, keys in kept_out.items()}) + "\n")


def _split_name(row: dict[str, Any]) -> str:
    return f"{row['setup']}/fold{row['fold']}"
