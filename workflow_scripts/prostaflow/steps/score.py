"""One run's predictions against the references."""

from pathlib import Path
from typing import Any

from prostaflow.imaging.labels import REGIONS
from prostaflow.imaging.nifti import read_nifti
from prostaflow.report.csv_files import write_csv
from prostaflow.scoring.metrics import score_region, slice_dsc_pct
from prostaflow.scoring.promise12 import challenge_scores

_IDENTITY = ("model", "setup", "fold", "cohort", "case", "patient")


def run(inputs: dict[str, Path], settings: dict[str, Any], out: Path) -> None:
    rows = []
    for number, case in enumerate(settings["cases"]):
        reference = read_nifti(inputs[f"reference/{number}"]).in_lps_order()
        prediction = read_nifti(inputs[f"prediction/{number}"]).on_grid_of(reference)
        gland_slices = reference.voxels.any(axis=(1, 2))
        for region, label in REGIONS[settings["task"]].items():
            predicted, true = prediction.voxels == label, reference.voxels == label
            scores = score_region(predicted, true, reference.spacing_mm)
            scores["slice_dsc_pct"] = slice_dsc_pct(predicted[gland_slices], true[gland_slices])
            if region == "gland":
                scores |= challenge_scores(predicted, true, reference.spacing_mm, scores)
            rows.append({column: case[column] for column in _IDENTITY} | {"region": region} | scores)
    write_csv(out / "scores.csv", rows, decimals=4)
