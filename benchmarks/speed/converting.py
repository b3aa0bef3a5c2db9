"""`check` and `convert` beside dcm2niix."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.speed.inputs import dicom_cohort, write_study
from benchmarks.speed.measuring import CORES, PROSTAFLOW, WORK, Cost, Row, emptied, measure, medians, peer

_LEVELS = {"dcm2niix -z y": "-6", "dcm2niix -z y -1": "-1"}


def rows() -> Iterator[Row]:
    for count, rounds in ((100, 3), (500, 1)):
        cohort = dicom_cohort(count)
        theirs = (partial(_dcm2niix, sorted(cohort.glob("dicom/*")), level) for level in _LEVELS.values())
        ours, *others = medians(partial(_check, cohort), *theirs, rounds=rounds)
        yield from (Row(f"`check`, {count} DICOM series", ours, *each) for each in zip(_LEVELS, others, strict=True))
    series = dicom_cohort(100) / "dicom" / "0"
    ours, other = medians(
        lambda: measure(PROSTAFLOW, "convert", series, emptied(WORK / "converted") / "scan.nii.gz"),
        lambda: _dcm2niix([series], "-6"),
    )
    yield Row("`convert`, one series", ours, "dcm2niix -z y", other)


def _check(cohort: Path) -> Cost:
    folder = emptied(WORK / "converted")
    study = write_study(folder, {"ours": {"cases": str(cohort / "cases.csv")}})
    return measure(PROSTAFLOW, "check", study, "--cores", CORES, cwd=folder)


def _dcm2niix(series: list[Path], level: str) -> Cost:
    """The program itself, without its Python launcher, once on each core."""
    folder = emptied(WORK / "converted")
    (folder / "series").write_text("\0".join(map(str, series)))
    (program,) = peer("").parent.glob("lib/*/site-packages/dcm2niix/dcm2niix")
    options = ["-z", "y", level, "-b", "n", "-f", "%f", "-o", folder]
    cost = measure("xargs", "-0", "-a", folder / "series", "-n", 1, "-P", CORES, program, *options)
    assert len(list(folder.glob("*.nii.gz"))) == len(series)
    return cost
