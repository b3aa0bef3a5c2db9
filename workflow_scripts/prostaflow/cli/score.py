"""`score`: one mask against another, outside any study."""

import json
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from prostaflow.errors import UserError
from prostaflow.imaging.labels import FEW_LABELS, names_something_else
from prostaflow.imaging.mask_contents import MaskContents
from prostaflow.imaging.mask_files import AS_IT_IS, MaskFile, MaskRules, Scan, mask_on, read_contents
from prostaflow.imaging.reading import read_volume
from prostaflow.scoring.columns import HEADLINE_METRICS
from prostaflow.scoring.metrics import score_region

_UNNAMED = ""


@dataclass(frozen=True)
class Side:
    path: Path
    options: list[str]
    """Each `LABEL`, or `REGION=LABEL,LABEL`."""

    @property
    def labels(self) -> dict[str, list[int | str]]:
        found: dict[str, list[int | str]] = {}
        for option in self.options:
            region, _, listed = option.rpartition("=")
            parts = map(str.strip, listed.split(","))
            found.setdefault(region.strip(), []).extend(int(part) if part.isdecimal() else part for part in parts)
        return found or {_UNNAMED: []}


def score_masks(
    prediction: Side, reference: Side, image: Path | None, tolerance_mm: float
) -> dict[str, dict[str, float]]:
    """By region."""
    if prediction.labels.keys() != reference.labels.keys() or (
        _UNNAMED in reference.labels and len(reference.labels) > 1
    ):
        raise UserError("name the same regions for both masks, as in --prediction-label pz=2 --reference-label pz=1.")
    contents = {side.path: read_contents(side.path) for side in (reference, prediction)}
    scan = _scan(contents, image)
    predicted = mask_on(scan, prediction.path, contents[prediction.path], AS_IT_IS)
    true = mask_on(
        scan, reference.path, contents[reference.path], MaskRules() if contents[reference.path].is_dicom else AS_IT_IS
    )
    rows = {}
    for region, labels in reference.labels.items():
        masks = _region(predicted, prediction.labels[region]), _region(true, labels)
        scores = score_region(*masks, scan.volume.spacing_mm, tolerance_mm)
        if scores["status"] == "empty_reference":
            wanted = f"labelled {' or '.join(map(str, labels))}" if labels else "but zeros"
            raise UserError(
                f"{reference.path} has no voxels {wanted}, so there is nothing to score. Check the file and labels."
            )
        if scores["status"] == "empty_prediction":
            lack = f"has no {region}" if region else "is empty"
            print(f"{prediction.path} {lack}: its distances are the scan's diagonal.", file=sys.stderr)
        rows[region] = {name: float(scores[name]) for name in HEADLINE_METRICS}
    return rows


def _scan(contents: dict[Path, MaskContents], image: Path | None) -> Scan:
    """A mask's own grid stands in for the scan's, and one that is not cropped before one that may be."""
    if image:
        return Scan(read_volume(image).in_lps_order(), image)
    for path, each in sorted(contents.items(), key=lambda item: item[1].may_be_part):
        if each.grid:
            return Scan(each.grid.in_lps_order(), path)
    raise UserError("a SEG or RTSTRUCT has no grid of its own. Give the scan with --image.")


def _region(mask: MaskFile, labels: list[int | str]) -> np.ndarray:
    for name in (label for label in labels if isinstance(label, str) and not mask.named([label])):
        raise UserError(f"{mask.path}: no structure is named {name!r}; it holds {mask.listed(mask.numbers)}.")
    if not labels and len(mask.numbers) > 1:
        held = f"{mask.path} holds the labels {mask.listed(mask.numbers)}"
        remedy = "Choose with --label, such as --label 1, or --label pz=1 --label cg=2 for a row each."
        if len(mask.numbers) > FEW_LABELS or any(map(names_something_else, mask.names.values())):
            raise UserError(f"{held}, which are not one region. {remedy}")
        print(f"{held}, which are merged into one region. {remedy}", file=sys.stderr)
    return mask.region(mask.among(labels) if labels else mask.numbers, is_one_body=not labels)


def show_scores(rows: dict[str, dict[str, float]], as_json: bool) -> str:
    if as_json:
        return json.dumps(rows.get(_UNNAMED, rows))
    if _UNNAMED in rows:
        return "\n".join(f"{name:<17}{value:7.2f}" for name, value in rows[_UNNAMED].items())
    width = max(map(len, ["region", *rows]))
    lines = ["region".ljust(width) + "".join(f"  {name:>8}" for name in HEADLINE_METRICS)]
    lines += [
        region.ljust(width) + "".join(f"  {value:{max(8, len(name))}.2f}" for name, value in row.items())
        for region, row in rows.items()
    ]
    return "\n".join(lines)
