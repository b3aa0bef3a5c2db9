"""From a folder of scans to an audited crate, with outside predictions, so that no training hides these commands."""

from collections.abc import Iterator

from benchmarks.speed.inputs import dicom_cohort, write_study
from benchmarks.speed.measuring import CORES, PROSTAFLOW, WORK, Row, emptied, measure


def rows() -> Iterator[Row]:
    for count in (10, 100):
        scans, folder = dicom_cohort(count), emptied(WORK / "comparing")
        # The copies of one series share its PatientID.
        cohorts = {"c": {"cases": str(scans / "cases.csv"), "ignore_dicom_ids": True}}
        models = {"reference": {"predictions": "{mask}"}}
        study = write_study(folder, cohorts, setups={"s": {"test": ["c"]}}, models=models, subgroups=["gland_volume"])
        commands: list[list[object]] = [
            ["init", scans, "--out", "draft"],
            ["run", study, "--cores", CORES],
            ["audit", study],
            ["export", study, "crate"],
            ["verify", "crate"],
            ["gc", study],
        ]
        for words in commands:
            yield Row(f"`{words[0]}`, {count} DICOM series", measure(PROSTAFLOW, *words, cwd=folder))
