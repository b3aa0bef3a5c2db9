"""Prepare real scans for each recipe, and pack the arrays into the one file named, small enough to carry."""

import json
import subprocess
import sys
from contextlib import chdir
from pathlib import Path
from typing import Any
from zipfile import ZIP_BZIP2, ZipFile

from benchmarks.recipes.orders import INDEX
from benchmarks.speed.inputs import write_study
from benchmarks.speed.measuring import DATA, PROSTAFLOW, WORK, emptied

from prostaflow.engine.tickets import Job
from prostaflow.pipeline.jobs import plan_jobs
from prostaflow.pipeline.loading import load_study
from prostaflow.steps.prepare import ARRAYS, TARGET

_HELD_OUT = ["Prostate3T-01-0001", "Prostate3T-01-0002", "Prostate3T-01-0005"]
_RECIPES = {
    "zones": ("rundo-segnet", "rundo-unet", "rundo-pix2pix", "compact"),
    "gland": ("znet", "znet-unet", "compact"),
}
# Whole scans are large, so the gland task takes one half of the cohort.
_WHERE = {"zones": {}, "gland": {"half": "a"}}


def pack(path: Path) -> None:
    trials: dict[str, dict[str, Any]] = {}
    for task, recipes in _RECIPES.items():
        folder = emptied(WORK / "packing" / task)
        cohort = {"cases": str(DATA / "radboud-zones/cases.csv"), "labels": {"pz": 1, "cg": 2}, "where": _WHERE[task]}
        setup = {"train": ["c"], "test": ["c"], "holdout": _HELD_OUT[:: 1 if task == "zones" else 2]}
        models = {recipe: {"recipe": recipe} for recipe in recipes}
        study = write_study(folder, {"c": cohort}, name=task, task=task, setups={"s": setup}, models=models)
        with chdir(folder):
            subprocess.run([PROSTAFLOW, "run", study, "--until", "prepare"], check=True, capture_output=True)
            loaded = load_study(study)
            jobs = {job.name: job for job in plan_jobs(loaded)}
            for run in loaded.runs:
                trials[f"{run.model}/{task}"] = _describe(jobs[run.job("train")], jobs[run.job("infer")])
    with ZipFile(path, "w", ZIP_BZIP2) as archive:
        archive.writestr(INDEX, json.dumps(trials))
        for file in sorted({file for trial in trials.values() for file in _files(trial)}):
            archive.write(WORK / "packing" / Path(file).parts[1] / file, file)


def _describe(train: Job, infer: Job) -> dict[str, Any]:
    training, describing = train.units
    tests = [[unit.inputs["arrays"], unit.inputs["arrays"].replace(ARRAYS, TARGET)] for unit in infer.units]
    return {"inputs": training.without_excluded().inputs, "settings": describing.settings, "tests": tests}


def _files(trial: dict[str, Any]) -> list[str]:
    return [*trial["inputs"].values(), *(file for pair in trial["tests"] for file in pair)]


if __name__ == "__main__":
    pack(Path(sys.argv[1]))
