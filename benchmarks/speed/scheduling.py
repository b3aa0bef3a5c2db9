"""What deciding that nothing has changed costs, on a finished study of 1,000 cases and 72 runs."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.speed.inputs import kept, resized, write_cases, write_study
from benchmarks.speed.measuring import CORES, PROSTAFLOW, WORK, Row, measure, medians

from prostaflow.imaging.phantoms import make_phantom
from prostaflow.imaging.volume import Volume

_CASES_A_COHORT, _MODELS = 500, 6
# Only the number of files matters here, so the scans are tiny, and the models equal: the store then computes just one.
_SHAPE = (6, 32, 32)
_MODEL = {"recipe": "compact", "width": 4, "depth": 2, "size": 16, "epochs": 1, "steps_per_epoch": 20}


def rows() -> Iterator[Row]:
    folder = WORK / "thousand"
    folder.mkdir(exist_ok=True)
    labels = {"pz": 1, "cg": 2}
    cohorts = {name: {"cases": str(_phantoms(name) / "cases.csv"), "labels": labels, "hospital": name} for name in "ab"}
    setups = {names: {"train": list(names), "test": ["a", "b"]} for names in ("a", "b", "ab")}
    models = {f"m{number}": dict(_MODEL) for number in range(_MODELS)}
    study = write_study(folder, cohorts, task="zones", folds=4, setups=setups, models=models)
    measure(PROSTAFLOW, "run", study, "--cores", CORES, cwd=folder)
    yield from idle_rows("1,000 cases and 72 runs", study, folder)


def idle_rows(what: str, study: Path | str, folder: Path) -> Iterator[Row]:
    commands = {"A no-op run": ["run", study], "`status`": ["status", study], "A dry run": ["run", study, "-n"]}
    costs = medians(*(partial(measure, PROSTAFLOW, *words, cwd=folder) for words in commands.values()))
    for name, cost in zip(commands, costs, strict=True):
        assert not re.search("to run|stale|missing", cost.output), cost.output
        yield Row(f"{name}, {what}", cost)


def _phantoms(scanner: str) -> Path:
    def case(number: int) -> tuple[Volume, Volume]:
        image, zones = make_phantom(scanner, number)
        return resized(image, _SHAPE, is_mask=False), resized(zones, _SHAPE, is_mask=True)

    return kept(f"phantoms-{scanner}", lambda folder: write_cases(folder, map(case, range(_CASES_A_COHORT))))
