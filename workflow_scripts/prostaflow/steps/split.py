"""Once the check has passed, name each case's patient and write splits.csv. A tested scan's copies do not train."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from prostaflow.checking.problems import STOP, describe
from prostaflow.engine.step import Step
from prostaflow.engine.tickets import Job
from prostaflow.errors import UserError
from prostaflow.report.csv_files import read_csv, write_csv
from prostaflow.report.roles import KEPT_OUT, PRETRAINING, VALIDATION
from prostaflow.scoring.columns import case_key
from prostaflow.scoring.twins import patient_names, with_twins
from prostaflow.study.runs import split_name

if TYPE_CHECKING:
    from prostaflow.study.splits import Split
    from prostaflow.study.study import Study

_COLUMNS = ("setup", "fold", "cohort", "case", "patient", "role", "reason")
_PLANNED = ("setup", "fold", "cohort", "case", "role", "reason")


@dataclass(frozen=True)
class Inputs:
    problems: str
    shared_scans: str


@dataclass(frozen=True)
class Patient:
    case: str
    declared: str
    number: int


@dataclass(frozen=True)
class Settings:
    rows: list[list[str]]
    """Of splits.csv, as planned: without their patients."""
    patients: list[Patient]


def run(inputs: Inputs, settings: Settings, out: Path) -> None:
    if stops := [row for row in read_csv(inputs.problems) if row["severity"] == STOP]:
        raise UserError("the check stops the study:\n" + "\n".join(map(describe, stops)))
    twins = [(row["first"], row["second"]) for row in read_csv(inputs.shared_scans)]
    numbers = with_twins({each.case: each.number for each in settings.patients}, twins)
    patient_of = patient_names({each.case: each.declared for each in settings.patients}, numbers)
    rows = [dict(zip(_PLANNED, values, strict=True)) for values in settings.rows]
    tested = defaultdict(set)
    for row in rows:
        row["patient"] = "" if row["role"] == "excluded" else patient_of[case_key(row)]
        if row["role"] == "test":
            tested[split_name(row["setup"], row["fold"])].add(row["patient"])
            tested[PRETRAINING].add(row["patient"])  # one pre-training serves every run
    kept_out: dict[str, set[str]] = {}
    has_cases: dict[str, bool] = defaultdict(bool)
    for row in (row for row in rows if row["role"] in ("train", "pretrain", VALIDATION)):
        training = PRETRAINING if row["role"] == "pretrain" else split_name(row["setup"], row["fold"])
        is_tested, its_kept_out = row["patient"] in tested[training], kept_out.setdefault(training, set())
        name = f"pre-training on {row['cohort']}" if row["role"] == "pretrain" else training
        has_cases[name] |= not is_tested and row["role"] != VALIDATION
        if is_tested:
            its_kept_out.add(case_key(row))
            row |= {"role": "unused", "reason": KEPT_OUT}
    if empty := [training for training, has in has_cases.items() if not has]:
        raise UserError(
            f"{empty[0]} has no case to train on, as each is the same scan as a tested one. "
            "See check/shared_scans.csv among the results, and train on other scans."
        )
    write_csv(out / "splits.csv", rows, columns=_COLUMNS)
    (out / "patients.json").write_text(json.dumps(patient_of) + "\n")
    (out / "kept_out.json").write_text(json.dumps({name: sorted(keys) for name, keys in kept_out.items()}) + "\n")


STEP = Step("split", run)


def job(study: "Study") -> Job:
    paths = study.paths
    rows = [[split.setup, str(split.fold), *side] for split in study.splits for side in _sides(study, split)]
    settings = Settings(rows, [Patient(case.key, case.patient, study.patient_of[case]) for case in study.cases])
    inputs = Inputs(paths.checked("problems.csv"), paths.checked("shared_scans.csv"))
    outputs = {"splits.csv": paths.splits, "kept_out.json": paths.kept_out, "patients.json": paths.patients}
    guards = [unit for name, method in study.methods.items() for unit in method.guards(study, name)]
    return Job("split", ["check"], [STEP.unit(inputs, settings, outputs), *guards])


def _sides(study: "Study", split: "Split") -> Iterator[tuple[str, str, str, str]]:
    """Each case's cohort, id, role and the reason for it."""
    yield from ((case.cohort, case.id, "train", "") for case in split.train)
    yield from ((case.cohort, case.id, VALIDATION, "") for case in split.validation)
    yield from ((case.cohort, case.id, "test", "") for case in split.test)
    yield from ((case.cohort, case.id, "unused", reason) for case, reason in split.unused.items())
    pretraining = {cases[0].cohort: set(cases) for cases in study.pretraining.values() if cases}
    for name, used in pretraining.items():
        for case in study.cohorts[name].cases:
            role, reason = ("pretrain", "") if case in used else ("unused", "not pre-trained on: its patient is tested")
            yield name, case.id, role, reason
    setup = study.settings.setups[split.setup]
    for name in sorted({*setup.train, *setup.test, *pretraining}):
        yield from ((name, case, "excluded", why) for case, why in study.cohorts[name].settings.exclude.items())
