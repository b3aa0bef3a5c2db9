"""One run's predictions against the references."""

from pathlib import Path
from typing import Any

from prostaflow.imaging.labels import REGIONS
from prostaflow.imaging.nifti import read_nifti
from prostaflow.report.csv_files import write_csv
from prostaflow.scoring.metrics import score_region


def run(inputs: dict[str, Path], settings: dict[str, Any], out: Path) -> None:
    rows = []
    for number, case in enumerate(settings["cases"]):
        reference = read_nifti(inputs[f"reference/{number}"]).in_lps_order()
        prediction = read_nifti(inputs[f"prediction/{number}"]).on_grid_of(reference)
        for region, label in REGIONS[settings["task"]].items():
            scores = score_region(prediction.voxels == label, reference.voxels == label, reference.spacing_mm)
            rows.append({**case, "region": region, **scores})
    write_csv(out / "scores.csv", rows, decimals=4)
