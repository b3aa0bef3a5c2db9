"""All converted cases to a list of problems, a table of sizes and volumes, and a contact sheet for each cohort."""

from dataclasses import dataclass
from math import nan
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from prostaflow.checking.problems import COLUMNS, LOOK, Measurements, cohort_problems, problem
from prostaflow.engine.step import Step
from prostaflow.engine.tickets import Job
from prostaflow.imaging.appearance import colour_key
from prostaflow.imaging.tasks import REGIONS, Task
from prostaflow.report.csv_files import write_csv
from prostaflow.scoring.columns import Row

if TYPE_CHECKING:
    from prostaflow.study.cohorts import Case
    from prostaflow.study.study import StudyData


@dataclass(frozen=True)
class Inputs:
    measurements: list[str]
    fingerprints: list[str]
    previews: list[str]


@dataclass(frozen=True)
class Settings:
    cases: list[str]
    """Each as `cohort/case`."""
    links: dict[str, str]
    """For a case that is one patient with another: with which, and why."""
    slice_order_is_stated: list[str]
    tasks: dict[str, Task]
    """By cohort."""


def run(inputs: Inputs, settings: Settings, out: Path) -> None:
    from prostaflow.imaging.fingerprints import same_scans

    folder, keys = out / "check", settings.cases
    folder.mkdir()
    cohorts: dict[str, dict[str, Measurements]] = {}
    for key, path in zip(keys, inputs.measurements, strict=True):
        cohort, case = key.split("/", 1)
        cohorts.setdefault(cohort, {})[case] = Measurements.read(path)
    problems, previews = [], dict(zip(keys, inputs.previews, strict=True))
    for name, cases in cohorts.items():
        task = settings.tasks[name]
        found = list(cohort_problems(name, cases, name in settings.slice_order_is_stated, task.own_regions))
        _write_contact_sheet(name, task, cases, previews, {row["case"] for row in found}, folder / f"{name}.png")
        problems += found
    twins = [(keys[a], keys[b]) for a, b in same_scans(np.stack(list(map(np.load, inputs.fingerprints))))]
    remarks = [
        (b, f"the same scan as {a}, so one patient. Neither trains a model that tests the other.") for a, b in twins
    ]
    remarks += [(key, settings.links[key]) for key in keys if key in settings.links]
    problems += [problem(LOOK, *key.partition("/")[::2], text) for key, text in remarks]
    write_csv(folder / "shared_scans.csv", [{"first": a, "second": b} for a, b in twins], columns=("first", "second"))
    write_csv(folder / "problems.csv", problems, columns=COLUMNS)
    write_csv(folder / "cases.csv", [_row(name, *each) for name, cases in cohorts.items() for each in cases.items()])


def _row(cohort: str, case: str, measured: Measurements) -> Row:
    return {
        "cohort": cohort,
        "case": case,
        **dict(zip(("columns", "rows", "slices"), measured.size, strict=True)),
        **dict(zip(("column_mm", "row_mm", "slice_mm"), measured.spacing_mm, strict=True)),
        "gland_slices": measured.gland_slices,
        **{f"{region}_ml": measured.volumes_ml.get(region, nan) for region in (*REGIONS, *measured.volumes_ml)},
    }


def _write_contact_sheet(
    cohort: str, task: Task, cases: dict[str, Measurements], previews: dict[str, str], flagged: set[str], path: Path
) -> None:
    from prostaflow.report.sheets import Tile, write_sheet

    titles = {case: f"{case} (see problems.csv)" if case in flagged else case for case in cases}
    tiles = [Tile(titles[case], np.load(previews[f"{cohort}/{case}"]), case in flagged) for case in cases]
    write_sheet([f"Cohort {cohort}: each reference from apex to base. {colour_key(task.segments)}"], tiles, path)


STEP = Step("check", run)


def job(study: "StudyData", cases: "list[Case]") -> Job:
    names, checked = ("case.json", "fingerprint.npy", "preview.npy"), set(cases)
    inputs = Inputs(*([study.converted(case, name) for case in cases] for name in names))
    links = {
        link.second.key: f"one patient with {link.first.key}, as they have the same {link.shared}."
        for link in study.patient_links
        if {link.first, link.second} <= checked
    }
    stated = [name for name, cohort in study.cohorts.items() if "reverse_masks" in cohort.settings.model_fields_set]
    tasks = {name: cohort.task for name, cohort in study.cohorts.items()}
    settings = Settings([case.key for case in cases], links, stated, tasks)
    needs = [f"convert/{name}" for name in study.cohorts]
    needs += dict.fromkeys(f"channels/{case.cohort}" for case in cases if case.channels)
    return Job("check", needs, [STEP.unit(inputs, settings, {"check": study.paths.check})])
