"""`convert` and `score`, which work on files outside any study."""

import filecmp
import os
import sys
from pathlib import Path

import numpy as np

from prostaflow.engine.files import replacing
from prostaflow.errors import UserError
from prostaflow.imaging.formats.names import NIFTI_SUFFIXES
from prostaflow.imaging.formats.nifti import write_nifti
from prostaflow.imaging.mask_files import read_labels, read_mask
from prostaflow.imaging.reading import read_volume
from prostaflow.imaging.volume import Volume
from prostaflow.scoring.columns import HEADLINE_METRICS


def convert_scan(source: Path, out: Path, series: str | None, channel: int | None) -> Volume:
    if not out.name.endswith(NIFTI_SUFFIXES):
        raise UserError(f"{out}: the output's name must end in .nii.gz or .nii.")
    if out.exists() and source.exists() and out.samefile(source):
        raise UserError(f"{out} is the input itself. Choose another name for the output.")
    volume = read_volume(source, series, channel)
    with replacing(out) as draft:
        write_nifti(volume, draft)
        if os.path.lexists(out) and not (out.is_file() and filecmp.cmp(out, draft, shallow=False)):
            raise UserError(f"{out} exists, and `convert` overwrites nothing. Choose another name, or delete it.")
    return volume


def score_masks(prediction_path: Path, reference_path: Path, labels: list[int]) -> dict[str, float]:
    from prostaflow.scoring.metrics import score_region  # `convert` is spared SciPy's import

    reference = read_labels(reference_path).in_lps_order()
    prediction = read_mask(prediction_path, reference, reference_path, only=labels)
    predicted = prediction.union(prediction.numbers(labels or list(prediction.regions)), reference)
    true = np.isin(reference.voxels, labels) if labels else reference.voxels != 0
    scores = score_region(predicted, true, reference.spacing_mm)
    if scores["status"] == "empty_reference":
        wanted = f"labelled {' or '.join(map(str, labels))}" if labels else "but zeros"
        raise UserError(
            f"{reference_path} has no voxels {wanted}, so there is nothing to score. Check the file and labels."
        )
    if scores["status"] == "empty_prediction":
        print(f"{prediction_path} is empty: its distances are the scan's diagonal.", file=sys.stderr)
    return {name: float(scores[name]) for name in HEADLINE_METRICS}
