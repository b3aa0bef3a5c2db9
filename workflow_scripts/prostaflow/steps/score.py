"""One run's predictions against the references."""

import json
from pathlib import Path
from typing import Any

from prostaflow.imaging.labels import SCORED_REGIONS, region_of
from prostaflow.imaging.nifti import read_nifti
from prostaflow.report.csv_files import write_csv
from prostaflow.scoring.columns import IDENTITY, case_key
from prostaflow.scoring.metrics import score_region, slice_dsc_pct
from prostaflow.scoring.promise12 import challenge_scores


def run(inputs: dict[str, Path], settings: dict[str, Any], out: Path) -> None:
    rows, patient_of = [], json.loads(inputs["patients"].read_bytes())
    for number, case in enumerate(settings["cases"]):
        case["patient"] = patient_of[case_key(case)]
        reference = read_nifti(inputs[f"reference/{number}"]).in_lps_order()
        prediction = read_nifti(inputs[f"prediction/{number}"]).on_grid_of(reference)
        gland_slices = reference.voxels.any(axis=(1, 2))
        for region in SCORED_REGIONS[case["task"]]:
            predicted, true = (region_of(mask.voxels, region) for mask in (prediction, reference))
            scores = score_region(predicted, true, reference.spacing_mm)
            scores["slice_dsc_pct"] = slice_dsc_pct(predicted[gland_slices], true[gland_slices])
            if region == "gland":
                scores |= challenge_scores(predicted, true, reference.spacing_mm, scores)
            rows.append({column: case[column] for column in IDENTITY} | {"region": region} | scores)
    write_csv(out / "scores.csv", rows, decimals=4)
