"""The job that makes a paper's tables and figure."""

from dataclasses import asdict
from typing import Any

from prostaflow.learning.recipes import WHOLE_GLAND, ZNET_FRAMES
from prostaflow.study.cohorts import Case
from prostaflow.study.jobs.data import converted_files
from prostaflow.study.jobs.runs import Run
from prostaflow.study.papers import changed_settings, pretraining_differences, split_differences
from prostaflow.study.paths import FIGURE_FILES, paper_table_files
from prostaflow.study.study import Study
from prostaflow.study.tickets import Job, Unit

_MAX_FIGURE_CASES = 5


def paper_job(study: Study, runs: list[Run]) -> Job:
    return Job("paper", ["aggregate"], [_tables(study), _figure(study, runs)])


def _tables(study: Study) -> Unit:
    paper, paths = study.settings.paper, study.paths
    inputs = {"summary": paths.table("summary.csv"), "splits": paths.splits}
    for name, cohort in study.cohorts.items():
        inputs |= {
            f"case/{name}/{n}": paths.converted(name, case.id, "case.json") for n, case in enumerate(cohort.cases)
        }
    if paper == "znet2019":
        for setup in study.settings.setups:
            tested = dict.fromkeys(case for split in study.splits if split.setup == setup for case in split.test)
            for number, case in enumerate(tested):
                inputs[f"mask/{setup}/{case.cohort}/{number}"] = converted_files(study, case, "gland")["mask"]
    # Lists, because a key ignores the order of a mapping, and these decide the order of rows.
    settings = {
        "models": [_describe_model(study, name) for name in study.models],
        "setups": [
            {"name": name, "train": setup.train, "differences": split_differences(study, name)}
            for name, setup in study.settings.setups.items()
        ],
        "cohorts": [
            {"name": name, "stands_for": cohort.settings.stands_for, "synthetic": cohort.is_synthetic}
            for name, cohort in study.cohorts.items()
        ],
    }
    outputs = {name: paths.table(name) for name in paper_table_files(paper)}
    return Unit(f"{paper}_tables", inputs, settings, outputs)


def _describe_model(study: Study, name: str) -> dict[str, Any]:
    model = study.models[name]
    if model is None:
        return {"name": name, "recipe": WHOLE_GLAND, "is_control": True}
    return {
        "name": name,
        "recipe": model.recipe_name,
        "is_control": model.recipe.is_control,
        "pretrain": model.pretraining.pretrain,
        "mixed_precision": model.network.precision == "mixed",
        "changed": changed_settings(model),
        "differences": pretraining_differences(study, name),
        "preparation": asdict(model.preparation),
        "way": model.preparation.frame
        if model.recipe_name == "znet" and model.preparation.frame in ZNET_FRAMES
        else None,
    }


def _figure(study: Study, runs: list[Run]) -> Unit:
    """Cases are the first in order, so none is picked for its looks."""
    first_run: dict[tuple[str, str, Case], Run] = {}
    for run in runs:
        for case in run.split.test:
            first_run.setdefault((run.model_name, run.split.setup, case), run)
    inputs: dict[str, str] = {}

    def panel(title: str, case: Case, setup: str, models: list[str]) -> dict[str, Any]:
        role, files = case.key, converted_files(study, case, study.settings.task)
        inputs.update({f"image/{role}": files["image"], f"mask/{role}": files["mask"]})
        drawn = {model: first_run[model, setup, case] for model in models if (model, setup, case) in first_run}
        inputs.update({f"{run.name}/{role}": run.prediction(case) for run in drawn.values()})
        return {
            "title": title,
            "case": role,
            "predictions": [[model, f"{run.name}/{role}"] for model, run in drawn.items()],
        }

    networks = {name: model for name, model in study.networks.items() if not model.recipe.is_control}
    setups, tested = list(dict.fromkeys(setup for _, setup, _ in first_run)), [case for _, _, case in first_run]
    if study.settings.paper == "rundo2019":
        # One model an architecture: the pre-trained one where there is one, as in the paper.
        by_recipe = {networks[name].recipe_name: name for name in sorted(networks, key=study.pretraining.__contains__)}
        cases = [
            next(case for case in tested if case.cohort == name)
            for name in study.cohorts
            if any(case.cohort == name for case in tested)
        ]
        rows = [
            [
                *(panel(f"trained on {setup}", case, setup, list(by_recipe.values())) for setup in setups),
                panel("reference", case, "", []),
            ]
            for case in cases
        ]
    else:
        first = next(split.test for split in study.splits if split.test)
        held_out = [case for case in first if case.cohort in study.settings.setups[setups[0]].train]
        cases = (held_out or first)[:_MAX_FIGURE_CASES]
        rows = [[panel(name, case, setups[0], [name]) for case in cases] for name in networks]
    settings = {"task": study.settings.task, "rows": rows, "synthetic": study.is_synthetic}
    return Unit("contour_figure", inputs, settings, {name: study.paths.figure(name) for name in FIGURE_FILES})
