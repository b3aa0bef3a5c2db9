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

from prostaflow.study.jobs.runs import Run, study_runs
from prostaflow.study.jobs.training import inference_settings
from prostaflow.study.study import load_study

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
            trials |= {f"{run.model_name}/{task}": _describe(run) for run in study_runs(load_study(study))}
    with ZipFile(path, "w", ZIP_BZIP2) as archive:
        archive.writestr(INDEX, json.dumps(trials))
        for file in sorted({file for trial in trials.values() for file in _files(trial)}):
            archive.write(WORK / "packing" / Path(file).parts[1] / file, file)


def _describe(run: Run) -> dict[str, Any]:
    learner = run.learner
    assert learner
    training = list(learner.jobs())[-1].units[0].sifted()
    tests = [[learner.prepared(case, name) for name in ("inputs.safetensors", "target.npy")] for case in run.split.test]
    return {
        "inputs": training.inputs,
        "settings": training.settings | inference_settings(learner.model),
        "tests": tests,
    }


def _files(trial: dict[str, Any]) -> list[str]:
    return [*trial["inputs"].values(), *(file for pair in trial["tests"] for file in pair)]


if __name__ == "__main__":
    pack(Path(sys.argv[1]))
