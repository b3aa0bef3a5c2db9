"""`check`: the workflow's first steps, run here so that a refused case hides no other problem."""

import sys
from pathlib import Path

from prostaflow.checking.problems import COLUMNS, STOP, describe, problem
from prostaflow.errors import UserError
from prostaflow.report.csv_files import read_csv, write_csv
from prostaflow.report.tables import Table
from prostaflow.steps.runner import try_units
from prostaflow.study.cohorts import Case
from prostaflow.study.jobs.data import check_job, convert_job, phantoms_job, split_job
from prostaflow.study.study import StudyData, load_data, split_study
from prostaflow.study.tickets import Job, Ticket


def check_study(study_file: Path, threads: int) -> None:
    data = load_data(study_file)
    cases, problems = _convert(data, threads)
    listed = Path(data.paths.checked("problems.csv"))
    if cases:
        _run(data, check_job(data, cases), threads)
        problems += read_csv(listed)
        print(_sizes(data).markdown(), end="")
    listed.parent.mkdir(parents=True, exist_ok=True)
    write_csv(listed, problems, columns=COLUMNS)
    for row in sorted(problems, key=lambda row: row["severity"] == STOP):
        print(f"{row['severity'].upper()}  {describe(row)}")
    print(f"The contact sheets, each case's measurements and these problems are in {data.paths.check}", flush=True)
    if stops := sum(row["severity"] == STOP for row in problems):
        raise UserError(
            f"{stops} of {len(problems)} problems stop the study. Fix each, "
            "or list its case with a reason under the cohort's `exclude`, as in exclude: {case07: no mask}."
        )
    _run(data, split_job(split_study(data)), threads)
    print(f"Nothing stops the study: {len(cases)} cases are ready, with {len(problems)} things to look at.")


def _convert(data: StudyData, threads: int) -> tuple[list[Case], list[dict[str, str]]]:
    """The cases that convert, and the others' problems."""
    cases, problems = [], []
    for name, cohort in data.cohorts.items():
        print(f"Checking {len(cohort.cases) + len(cohort.refused):,} cases of {name}", file=sys.stderr, flush=True)
        if cohort.is_synthetic:
            _run(data, phantoms_job(data, cohort), threads)
        problems += [problem(STOP, name, case, why) for case, why in cohort.refused]
        refusals = try_units(Ticket.issue(convert_job(data, cohort), data.paths, data.store), threads)
        for case, refusal in zip(cohort.cases, refusals, strict=True):
            if refusal:
                problems.append(problem(STOP, name, case.id, refusal))
            else:
                cases.append(case)
    return cases, problems


def _run(data: StudyData, job: Job, threads: int) -> None:
    for failure in filter(None, try_units(Ticket.issue(job, data.paths, data.store), threads)):
        raise UserError(failure)


def _sizes(data: StudyData) -> Table:
    headings = {"columns": "Columns", "slices": "Slices", "column_mm": "Pixel mm", "slice_mm": "Slice mm"}
    headings |= {"gland_ml": "Gland ml"}
    cases = read_csv(Path(data.paths.checked("cases.csv")), list(headings))
    rows = []
    for name in data.cohorts:
        if own := [case for case in cases if case["cohort"] == name]:
            ranges = (sorted(case[column] for case in own) for column in headings)
            spans = (" to ".join(dict.fromkeys(f"{end:.4g}" for end in (each[0], each[-1]))) for each in ranges)
            rows.append([name, str(len(own)), *spans])
    return Table(["Cohort", "Cases", *headings.values()], rows, "l" + "r" * (1 + len(headings)))
