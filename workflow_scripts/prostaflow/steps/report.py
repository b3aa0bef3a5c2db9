"""A study's tables, histories and masks to report.html, with its figures, statistics and methods as files too."""

from dataclasses import replace
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING

from prostaflow.engine.step import Machine, Size, Step
from prostaflow.engine.tickets import Job
from prostaflow.report.design import Inputs, Settings, TrainingEntry
from prostaflow.study.paths import SUBGROUPS
from prostaflow.study.runs import RunId

if TYPE_CHECKING:
    from prostaflow.study.study import Study


def run(inputs: Inputs, settings: Settings, out: Path) -> None:
    from prostaflow.report.page import write_report

    write_report(inputs, settings, out)


def _size(inputs: Inputs, settings: Settings, machine: Machine) -> Size:
    """It may read any mask, and reads a few."""
    return Size(len(inputs.prediction) / 25, len(inputs.prediction) / 1000)


STEP = Step("report", run, size=_size)


def job(study: "Study", trainings: list[RunId]) -> Job:
    from prostaflow.study.design import design_of

    # Any prediction may turn out to be a model's best or worst.
    paths, design, predictions = study.paths, design_of(study), study.first_predictions(study.settings.setups)
    shown = {case for _, _, case in predictions}
    inputs = Inputs(
        cases=paths.table("cases.csv"),
        summary=paths.table("summary.csv"),
        agreement=paths.table("agreement.csv"),
        subgroups=paths.table(SUBGROUPS) if design.subgroups else None,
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
    outputs |= {f"{name}.csv": paths.table(f"{name}.csv") for name in design.tables}
    outputs |= {name: paths.figure(name) for stem in design.figures for name in (f"{stem}.png", f"{stem}.pdf")}
    entries = [
        TrainingEntry(replace(each, repeat=0).model_name, each.setup, str(each.fold), each.repeat) for each in trainings
    ]
    unit = STEP.unit(inputs, Settings(design, entries, template), outputs)
    return Job("report", ["paper" if study.settings.paper else "aggregate"], [unit], is_final=True)
