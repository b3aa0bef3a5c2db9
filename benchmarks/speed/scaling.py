"""A whole study of usual size, one with ten times the cases, and one with a very large scan. Training is cut short."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.speed.inputs import ZONED, dicom_cohort, large_case, write_study
from benchmarks.speed.measuring import CORES, PROSTAFLOW, WORK, Cost, Row, emptied, measure

from prostaflow.report.csv_files import read_csv, write_csv

_MODELS = {"compact": {"recipe": "compact", "epochs": 1, "steps_per_epoch": 100}}


def rows() -> Iterator[Row]:
    cohort = dicom_cohort(500)
    cases = [_absolute(row, cohort) for row in read_csv(cohort / "cases.csv")]
    for count in (50, 500):
        yield Row(f"A study of {count} DICOM series", _study(cases[:count], count // 5, "gland"))
    others = [_absolute(row, ZONED.parent) for row in read_csv(ZONED.parent / "cases.csv")[1:5]]
    for size, folder in (("320 x 320 x 15", ZONED), ("1024 x 1024 x 100", large_case())):
        tested = _absolute({"case": "tested", "image": "t2.nii.gz", "mask": "zones.nii.gz"}, folder)
        yield Row(f"A cascade that tests one scan of {size}", _study([tested, *others], 1, "cascade"))


def _absolute(row: dict[str, Any], folder: Path) -> dict[str, str]:
    return {"case": row["case"], **{column: str(folder / row[column]) for column in ("image", "mask")}}


def _study(cases: list[dict[str, str]], tested: int, task: str) -> Cost:
    folder = emptied(WORK / "scaling")
    write_csv(folder / "cases.csv", cases)
    cohort: dict[str, Any] = {"cases": "cases.csv"} | ({} if task == "gland" else {"labels": {"pz": 1, "cg": 2}})
    setups = {"s": {"train": ["c"], "test": ["c"], "holdout": [case["case"] for case in cases[:tested]]}}
    study = write_study(folder, {"c": cohort}, task=task, setups=setups, models=_MODELS)
    return measure(PROSTAFLOW, "run", study, "--cores", CORES, cwd=folder)
