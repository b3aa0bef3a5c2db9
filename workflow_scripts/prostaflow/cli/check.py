"""`check`: the workflow's first steps, run here so that a refused case hides no other problem."""

import sys
from pathlib import Path

from prostaflow.checking.problems import COLUMNS, STOP, describe, problem
from prostaflow.engine.keeping import Keeper
from prostaflow.engine.runner import try_units
from prostaflow.engine.staleness import Results
from prostaflow.engine.store import Store
from prostaflow.engine.tickets import Job, Ticket
from prostaflow.errors import UserError
from prostaflow.imaging.tasks import region_title
from prostaflow.pipeline.loading import load_data, with_splits
from prostaflow.report.csv_files import read_csv, write_csv
from prostaflow.report.tables import Table
from prostaflow.steps import channel, check, convert, phantoms, split
from prostaflow.study.cohorts import Case
from prostaflow.study.ownership import claim_results
from prostaflow.study.study import Study, StudyData


def check_study(study_file: Path, threads: int) -> None:
    data = load_data(study_file)
    claim_results(study_file, data.paths)
    cases, problems = _convert(data, threads)
    listed = Path(data.paths.checked("problems.csv"))
    if cases:
        _run(data, check.job(data, cases), threads)
        problems += read_csv(listed)
        print(_sizes(data).markdown(), end="")
    _write_problems(data, problems)
    for row in sorted(problems, key=lambda row: row["severity"] == STOP):
        print(f"{row['severity'].upper()}  {describe(row)}")
    print(f"The contact sheets, each case's measurements and these problems are in {data.paths.check}", flush=True)
    if stops := sum(row["severity"] == STOP for row in problems):
        raise UserError(
            f"{stops} of {len(problems)} problems stop the study. Fix each, "
            "or list its case with a reason under the cohort's `exclude`, as in exclude: {case07: no mask}."
        )
    study = with_splits(data, study_file)
    _run(study, split.job(study), threads)
    _try_methods(study, threads)
    print(f"Nothing stops the study: {len(cases)} cases are ready, with {len(problems)} things to look at.")


def _convert(data: StudyData, threads: int) -> tuple[list[Case], list[dict[str, str]]]:
    """The cases that convert, and the others' problems."""
    cases, problems = [], []
    for name, cohort in data.cohorts.items():
        print(f"Checking {len(cohort.cases) + len(cohort.refused):,} cases of {name}", file=sys.stderr, flush=True)
        if cohort.is_synthetic:
            _run(data, phantoms.job(data, cohort), threads)
        problems += [problem(STOP, name, case, why) for case, why in cohort.refused]
        refusals = _try(data, convert.job(data, cohort), threads)
        found = list(zip(cohort.cases, refusals, strict=True))
        cases += (converted := [case for case, refusal in found if not refusal])
        if owners := [case for case in converted for _ in case.channels]:
            found += zip(owners, _try(data, channel.job(data, name, converted), threads), strict=True)
        problems += [problem(STOP, name, case.id, refusal) for case, refusal in found if refusal]
    return cases, problems


def _try_methods(study: Study, threads: int) -> None:
    """Read every outside mask, and take a step with each network of the user's own."""
    failures = []
    for name, method in study.methods.items():
        method.try_out(name)
        for run in study.runs_of(name) if method.is_outside else ():
            for job in method.jobs(study, run, planned=()):
                outcomes = zip(job.units, _try(study, job, threads), strict=True)
                failures += [f"{unit.label}: {failure}" for unit, failure in outcomes if failure]
    if failures:
        raise UserError("\n".join(dict.fromkeys(failures)))


def _try(data: StudyData, job: Job, threads: int) -> list[str | None]:
    ticket = Ticket.issue(job, data.paths, data.store)
    # Its receipt would no longer describe its files, which would then look like the user's.
    if Results(data.paths, data.store).why_stale(job.name, ticket.digest):
        Keeper(data.paths, data.store).withdraw(job.name)
    return try_units(ticket, threads)


def _run(data: StudyData, job: Job, threads: int) -> None:
    for failure in filter(None, _try(data, job, threads)):
        raise UserError(failure)


def _write_problems(data: StudyData, problems: list[dict[str, str]]) -> None:
    """Through the store, like every result, so that a later run knows the file for its own."""

    def write(out: Path) -> dict[str, str]:
        write_csv(out / "problems.csv", problems, columns=COLUMNS)
        return {}

    store, path = Store(Path(data.store)), data.paths.checked("problems.csv")
    record, _ = store.obtain({"step": "list_problems", "problems": problems}, write)
    Keeper(data.paths, data.store).make_way(path)
    store.objects.copy_out(record.outputs["problems.csv"], Path(path))


def _sizes(data: StudyData) -> Table:
    headings = {"columns": "Columns", "slices": "Slices", "column_mm": "Pixel mm", "slice_mm": "Slice mm"}
    regions = data.task.own_regions or ("gland",)
    headings |= {f"{region}_ml": f"{region_title(region)} ml".replace("gland", "Gland") for region in regions}
    cases = read_csv(Path(data.paths.checked("cases.csv")), list(headings))
    rows = []
    for name in data.cohorts:
        if own := [case for case in cases if case["cohort"] == name]:
            ranges = (sorted(case[column] for case in own) for column in headings)
            spans = (" to ".join(dict.fromkeys(f"{end:.4g}" for end in (each[0], each[-1]))) for each in ranges)
            rows.append([name, str(len(own)), *spans])
    return Table(["Cohort", "Cases", *headings.values()], rows, "l" + "r" * (1 + len(headings)))
