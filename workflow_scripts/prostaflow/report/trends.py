"""The points of a study's sweeps and data curves."""

from collections.abc import Iterator, Sequence
from statistics import fmean

from prostaflow.report.design import StudyDesign
from prostaflow.scoring.columns import Row
from prostaflow.scoring.summary import grouped


def sweep_points(study: StudyDesign, means: Sequence[Row]) -> Iterator[Row]:
    """Along the first varied setting, with a line for each setup and each value of the others."""
    for variant in study.variants:
        (setting, value), *others = variant.values
        for row in (row for row in means if row["model"] == variant.name):
            line = ", ".join([row["setup"], *map(" ".join, others)])
            yield row | {"panel": variant.sweep, "line": line, "setting": setting, "value": value}


def data_curve_points(study: StudyDesign, means: Sequence[Row], splits: Sequence[Row]) -> Iterator[Row]:
    for setup in (setup for setup in study.setups if setup.curve):
        folds = grouped((row for row in splits if (row["setup"], row["role"]) == (setup.name, "train")), "fold")
        patients = fmean(len({row["patient"] for row in own}) for own in folds.values())
        for row in (row for row in means if row["setup"] == setup.name):
            yield row | {"panel": setup.curve, "line": row["model"], "setting": "Training patients", "value": patients}
