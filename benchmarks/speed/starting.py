"""A study so small that starting its jobs is nearly all of its time."""

from collections.abc import Iterator

from benchmarks.speed.inputs import write_study
from benchmarks.speed.measuring import CORES, PROSTAFLOW, WORK, Cost, Row, emptied, measure, medians

_COHORTS = {"a": {"layout": "phantoms", "scanner": "a", "patients": 4}}
_MODELS = {"m": {"recipe": "compact", "width": 8, "epochs": 2, "steps_per_epoch": 5}}


def rows() -> Iterator[Row]:
    def run() -> Cost:
        folder = emptied(WORK / "tiny")
        study = write_study(folder, _COHORTS, task="zones", folds=2, models=_MODELS)
        return measure(PROSTAFLOW, "run", study, "--cores", CORES, cwd=folder)

    yield Row("A tiny study of two folds, with its report", medians(run)[0])
