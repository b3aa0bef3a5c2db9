"""The whole workflow as jobs, each with the exact inputs and settings of its units."""

from collections.abc import Iterator
from dataclasses import asdict

from prostaflow.imaging.settings import Preparation
from prostaflow.study.cohorts import Case, Cohort
from prostaflow.study.layouts import phantom_rows
from prostaflow.study.paths import TABLES
from prostaflow.study.runs import Run, converted_files, preparation_id
from prostaflow.study.study import Study
from prostaflow.study.tickets import Job, Unit


def plan_jobs(study: Study) -> Iterator[Job]:
    """Each job comes after those that it needs."""
    used = {name for setup in study.settings.setups.values() for name in (*setup.train, *setup.test)}
    cohorts = [study.cohorts[name] for name in sorted(used)]
    for cohort in cohorts:
        if cohort.is_synthetic:
            yield _phantoms(study, cohort)
        yield _convert(study, cohort)
    yield _split(study, cohorts)
    for preparation in dict.fromkeys(model.preparation for model in study.models.values()):
        yield from (_prepare(study, preparation, cohort) for cohort in cohorts)
    runs = [Run(study, name, split) for name in study.models for split in study.splits]
    for run in runs:
        yield from run.jobs()
    yield _aggregate(study, runs, cohorts)


def _phantoms(study: Study, cohort: Cohort) -> Job:
    scanner, patients = cohort.settings.scanner or "", cohort.settings.patients or 0
    settings = {"scanner": scanner, "rows": [row.cells for row in phantom_rows(scanner, patients)]}
    return Job(
        f"phantoms/{cohort.name}", [], [Unit("phantoms", {}, settings, {"cohort": study.paths.phantoms(cohort.name)})]
    )


def _convert(study: Study, cohort: Cohort) -> Job:
    task = study.settings.task
    units = [
        Unit(
            "convert",
            case.files,
            {"task": task, "labels": cohort.labels, "series": case.series},
            {f"{role}.nii.gz": path for role, path in converted_files(study, case).items()}
            | {"voxels.sha256": _fingerprint(study, case)},
            str(case),
        )
        for case in cohort.cases
    ]
    return Job(f"convert/{cohort.name}", [f"phantoms/{cohort.name}"] if cohort.is_synthetic else [], units)


def _fingerprint(study: Study, case: Case) -> str:
    return study.paths.converted(case.cohort, case.id, "voxels.sha256")


def _split(study: Study, cohorts: list[Cohort]) -> Job:
    rows = []
    for split in study.splits:
        setup = study.settings.setups[split.setup]
        sides = [(case, "train", "") for case in split.train] + [(case, "test", "") for case in split.test]
        sides += [(case, "unused", reason) for case, reason in split.unused.items()]
        entries = [(case.cohort, case.id, case.patient, role, reason) for case, role, reason in sides]
        for name in sorted({*setup.train, *setup.test}):
            entries += [(name, case, "", "excluded", why) for case, why in study.cohorts[name].settings.exclude.items()]
        rows += [[split.setup, split.fold, *entry] for entry in entries]
    inputs = {f"{case.cohort}/{case.id}": _fingerprint(study, case) for cohort in cohorts for case in cohort.cases}
    unit = Unit("split", inputs, {"rows": rows}, {"splits.csv": study.paths.splits})
    return Job("split", [f"convert/{cohort.name}" for cohort in cohorts], [unit])


def _prepare(study: Study, preparation: Preparation, cohort: Cohort) -> Job:
    folder, settings = preparation_id(preparation), {"task": study.settings.task, "preparation": asdict(preparation)}
    names = ("inputs.safetensors", "target.npy", "frame.json")
    units = [
        Unit(
            "prepare",
            converted_files(study, case),
            settings,
            {name: study.paths.prepared(folder, cohort.name, case.id, name) for name in names},
            str(case),
        )
        for case in cohort.cases
    ]
    return Job(f"prepare/{folder}/{cohort.name}", [f"convert/{cohort.name}"], units)


def _aggregate(study: Study, runs: list[Run], cohorts: list[Cohort]) -> Job:
    settings = {
        "runs": [run.name for run in runs],
        "synthetic": [cohort.name for cohort in cohorts if cohort.is_synthetic],
        "task": study.settings.task,
    }
    inputs = {run.name: study.paths.scores(run.name) for run in runs}
    unit = Unit("aggregate", inputs, settings, {name: study.paths.table(name) for name in TABLES})
    return Job("aggregate", [f"score/{run.name}" for run in runs], [unit])
