"""`convert` and `score`, which work on files outside any study."""

import sys
from pathlib import Path

import numpy as np

from prostaflow.errors import UserError
from prostaflow.imaging.masks import read_labels, read_labels_on
from prostaflow.imaging.nifti import write_nifti
from prostaflow.imaging.reading import read_volume
from prostaflow.imaging.volume import Volume
from prostaflow.scoring.columns import HEADLINE_METRICS
from prostaflow.store.files import replacing


def convert_scan(source: Path, out: Path, series: str | None) -> Volume:
    if not out.name.endswith((".nii.gz", ".nii")):
        raise UserError(f"{out}: the output's name must end in .nii.gz or .nii.")
    if out.exists() and source.exists() and out.samefile(source):
        raise UserError(f"{out} is the input itself. Choose another name for the output.")
    volume = read_volume(source, series)
    with replacing(out) as draft:
        write_nifti(volume, draft)
    return volume


def score_masks(prediction_path: Path, reference_path: Path, labels: list[int]) -> dict[str, float]:
    from prostaflow.scoring.metrics import score_region  # `convert` is spared SciPy's import

    reference = read_labels(reference_path).in_lps_order()
    masks = (read_labels_on(prediction_path, reference, reference_path), reference.voxels)
    predicted, true = (np.isin(mask, labels) if labels else mask != 0 for mask in masks)
    scores = score_region(predicted, true, reference.spacing_mm)
    if scores["status"] == "empty_reference":
        wanted = f"labelled {' or '.join(map(str, labels))}" if labels else "but zeros"
        raise UserError(
            f"{reference_path} has no voxels {wanted}, so there is nothing to score. Check the file and labels."
        )
    if scores["status"] == "empty_prediction":
        print(f"{prediction_path} is empty: its distances are the scan's diagonal.", file=sys.stderr)
    return {name: float(scores[name]) for name in HEADLINE_METRICS}
