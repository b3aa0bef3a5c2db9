"""The job that makes the report, with its figures and statistics."""

from importlib.metadata import version
from importlib.resources import files
from typing import Any

from prostaflow.study.cohorts import Cohort
from prostaflow.study.data_sets import DATA_SETS
from prostaflow.study.jobs.data import converted_files
from prostaflow.study.jobs.runs import Run
from prostaflow.study.models import Model
from prostaflow.study.paths import REPORT_FIGURES, STATISTICS_TABLES
from prostaflow.study.study import Study
from prostaflow.study.tickets import Job, Unit

_SETUPS_WITH_EXAMPLES = 3


def has_report(study: Study) -> bool:
    return study.settings.report != "none" and any(split.test for split in study.splits)


def report_job(study: Study, runs: list[Run]) -> Job:
    paths, paper = study.paths, study.settings.paper
    inputs = {name: paths.table(f"{name}.csv") for name in ("cases", "summary", *["comparison"] * bool(paper))}
    inputs |= {f"check/{name}": paths.checked(f"{name}.csv") for name in ("cases", "problems")}
    inputs |= {"splits": paths.splits, "patients": paths.patients} | _example_files(study, runs)
    trained = [stage for run in runs for stage in run.stages if stage.model]
    for stage in trained:
        inputs[f"history/{stage.name}"] = paths.history(paths.run(stage.name))
        inputs[f"environment/{stage.name}"] = paths.environment(paths.run(stage.name))
    settings = {
        "study": _describe(study),
        "trainings": [stage.name for stage in trained],
        # A key covers modules and settings, and the template is no module.
        "template": (files("prostaflow.report") / "report.html.jinja").read_text(encoding="utf-8"),
    }
    outputs = {"report.html": paths.report, "methods.txt": paths.methods}
    outputs |= {name: paths.table(name) for name in STATISTICS_TABLES}
    outputs |= {name: paths.figure(name) for stem in REPORT_FIGURES for name in (f"{stem}.png", f"{stem}.pdf")}
    return Job("report", ["paper" if paper else "aggregate"], [Unit("report", inputs, settings, outputs)])


def _example_files(study: Study, runs: list[Run]) -> dict[str, str]:
    """Any of them may turn out to be the best model's best or worst. Only a case's first fold is shown."""
    setups = list(dict.fromkeys(run.split.setup for run in runs if run.split.test))[:_SETUPS_WITH_EXAMPLES]
    found: dict[str, str] = {}
    for run in (run for run in runs if run.split.setup in setups):
        for case in run.split.test:
            found.setdefault(f"prediction/{run.model_name}/{run.split.setup}/{case.key}", run.prediction(case))
            if f"mask/{case.key}" not in found:
                converted = converted_files(study, case, study.cohorts[case.cohort].task)
                roles = ("mask", "image") if study.settings.report == "full" else ("mask",)
                found |= {f"{role}/{case.key}": converted[role] for role in roles}
    return found


def _describe(study: Study) -> dict[str, Any]:
    """In lists, because a key ignores the order of a mapping."""
    given = study.settings
    setups = [
        setup.model_dump(include={"train", "test"})
        | {"name": name, "split": "holdout" if setup.holdout else setup.split, "folds": given.folds}
        for name, setup in given.setups.items()
    ]
    return given.model_dump(include={"name", "task", "seed"}) | {
        "version": version("prostaflow"),
        "synthetic": study.is_synthetic,
        "cohorts": [_describe_cohort(cohort) for cohort in study.cohorts.values()],
        "setups": setups,
        "models": [{"name": name} | _describe_model(model) for name, model in study.models.items()],
    }


def _describe_cohort(cohort: Cohort) -> dict[str, Any]:
    public = DATA_SETS.get(cohort.settings.layout or "")
    return {
        "name": cohort.name,
        "synthetic": cohort.is_synthetic,
        "citation": cohort.settings.cite or (public and public.citation),
    }


def _describe_model(model: Model | None) -> dict[str, Any]:
    stages = [stage for stage in (model and model.gland_stage, model) if stage]
    return {
        "citation": model and model.recipe.citation,
        "stages": [[stage.task, stage.recipe.architecture, stage.flat_settings()] for stage in stages],
    }
