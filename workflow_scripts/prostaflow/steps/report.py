"""A study's tables, histories and masks to report.html, with its figures, statistics and methods as files too."""

from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING

from prostaflow.engine.step import Machine, Size, Step
from prostaflow.engine.tickets import Job
from prostaflow.report.design import CohortEntry, Inputs, MethodEntry, Settings, SetupEntry, StudyDesign, TrainingEntry
from prostaflow.study.data_sets import DATA_SETS
from prostaflow.study.paths import REPORT_FIGURES, STATISTICS_TABLES
from prostaflow.study.runs import RunId

if TYPE_CHECKING:
    from prostaflow.study.cohorts import Case
    from prostaflow.study.study import Study

_SETUPS_WITH_EXAMPLES = 3


def run(inputs: Inputs, settings: Settings, out: Path) -> None:
    from prostaflow.report.page import write_report

    write_report(inputs, settings, out)


def _size(inputs: Inputs, settings: Settings, machine: Machine) -> Size:
    """It may read any mask, and reads a few."""
    return Size(len(inputs.prediction) / 25, len(inputs.prediction) / 1000)


STEP = Step("report", run, size=_size)


def job(study: "Study", trainings: list[RunId]) -> Job:
    paths, predictions = study.paths, _example_predictions(study)
    shown = {case for _, _, case in predictions}
    inputs = Inputs(
        cases=paths.table("cases.csv"),
        summary=paths.table("summary.csv"),
        comparison=paths.table("comparison.csv") if study.settings.paper else None,
        scans=paths.checked("cases.csv"),
        problems=paths.checked("problems.csv"),
        splits=paths.splits,
        patients=paths.patients,
        history=[paths.history(paths.run(each)) for each in trainings],
        environment=[paths.environment(paths.run(each)) for each in trainings],
        prediction={f"{model}/{setup}/{case.key}": path for (model, setup, case), path in predictions.items()},
        mask={case.key: study.mask(case) for case in study.cases if case in shown},
        image={
            case.key: study.image(case) for case in study.cases if case in shown and study.settings.report == "full"
        },
    )
    # A key covers modules and settings, and the template is no module.
    template = (files("prostaflow.report") / "report.html.jinja").read_text(encoding="utf-8")
    outputs = {"report.html": paths.report, "methods.txt": paths.methods}
    outputs |= {name: paths.table(name) for name in STATISTICS_TABLES}
    outputs |= {name: paths.figure(name) for stem in REPORT_FIGURES for name in (f"{stem}.png", f"{stem}.pdf")}
    entries = [TrainingEntry(each.model_name, each.setup, str(each.fold)) for each in trainings]
    unit = STEP.unit(inputs, Settings(_design(study), entries, template), outputs)
    return Job("report", ["paper" if study.settings.paper else "aggregate"], [unit], is_final=True)


def _example_predictions(study: "Study") -> "dict[tuple[str, str, Case], str]":
    """Any of them may turn out to be the best model's best or worst."""
    setups = list(dict.fromkeys(split.setup for split in study.splits if split.test))[:_SETUPS_WITH_EXAMPLES]
    return study.first_predictions(setups)


def _design(study: "Study") -> StudyDesign:
    given, cohorts = study.settings, []
    for name, cohort in study.cohorts.items():
        public = DATA_SETS.get(cohort.settings.layout or "")
        cohorts.append(
            CohortEntry(name, cohort.is_synthetic, cohort.settings.cite or (public.citation if public else None))
        )
    setups = [
        SetupEntry(name, each.train, each.test, "holdout" if each.holdout else each.split)
        for name, each in given.setups.items()
    ]
    methods = [MethodEntry(name, list(each.networks), each.describe(name)) for name, each in study.methods.items()]
    return StudyDesign(given.name, study.task, given.seed, given.folds, version("prostaflow"), cohorts, setups, methods)
