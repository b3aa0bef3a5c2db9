"""A draft case table and study file, which say what needs confirming."""

import json
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from prostaflow.checking.measurements import zone_layout
from prostaflow.drafting.pairing import Pair, pair_up
from prostaflow.drafting.survey import Found, survey
from prostaflow.engine.sources import require_utf8
from prostaflow.errors import UserError
from prostaflow.imaging.formats.names import stem
from prostaflow.imaging.labels import region_named
from prostaflow.imaging.mask_files import read_labels
from prostaflow.report.csv_files import write_csv
from prostaflow.study.cohorts import natural_order

_CASES_THAT_VOTE = 5
_STUDY = """\
# A draft by `prostaflow init`. Settle each CONFIRM here and each `confirm` cell of cases.csv, empty those, and run
#   prostaflow check study.yaml
name: study
task: {task} # CONFIRM. gland: find the whole gland. zones: split a given gland. cascade: gland, then zones
folds: {folds}
cohorts:
  # CONFIRM that the scans of one person have one `patient` in the table: it keeps them in one fold.
  ours:
    cases: cases.csv
    labels: {labels} # CONFIRM: {basis}
setups:
  cv: {{train: [ours], test: [ours]}}
models:
  compact: {{recipe: compact}}
"""


def write_drafts(folder: Path, out: Path) -> Iterator[str]:
    """Gives the lines to show."""
    table, study = out / "cases.csv", out / "study.yaml"
    for path in filter(os.path.lexists, (table, study)):
        raise UserError(f"{path} exists, and `init` overwrites nothing. Choose another folder with --out.")
    if not folder.is_dir():
        raise UserError(f"{folder} is not a folder. Give the folder that holds your scans and masks.")
    root, found = folder.resolve(), []
    for each in survey(root):
        if isinstance(each, str):
            yield f"unreadable  {each}"
        else:
            require_utf8(each.path)
            found.append(each)
            yield f"{'mask' if each.is_mask else 'scan':<11} {each.path.relative_to(root)}: {each.description}"
    pairs, strays = pair_up(found, root)
    yield from (f"CONFIRM: the mask {mask.path.relative_to(root)} fits no scan, and is left out." for mask in strays)
    pairs += [
        Pair(image, doubts=["no mask was found: add one, or delete this row"]) for image in _unmasked(found, pairs)
    ]
    if not pairs:
        raise UserError(f"{folder} holds no scan that can be read. Give a folder with DICOM, NIfTI, MHD or NRRD files.")
    out.mkdir(parents=True, exist_ok=True)
    labels, basis = _guess_labels(pairs)
    for pair in pairs:
        held = pair.masks["mask"].labels if "mask" in pair.masks else []
        if held and (lacking := [region for region, own in labels.items() if not set(own) & set(held)]):
            pair.doubts.append(f"its mask holds {held}, so it has no {' or '.join(lacking)} by the cohort's labels")
    rows = _rows(pairs, root, out.resolve())
    write_csv(table, rows)
    has_zones = "cg" in labels if labels else any("cg" in pair.masks for pair in pairs)
    study.write_text(
        _STUDY.format(
            task="cascade" if has_zones else "gland",
            folds=max(2, min(4, len({row["patient"] for row in rows}))),
            labels=json.dumps(labels, ensure_ascii=False),
            basis=basis,
        ),
        encoding="utf-8",
    )
    yield from (f"CONFIRM case {row['case']!r}: {row['confirm']}." for row in rows if row["confirm"])
    yield f"\nWrote {len(rows)} cases to {table}, and {study}. Read both, then run: prostaflow check {study}"


def _unmasked(found: Sequence[Found], pairs: Sequence[Pair]) -> list[Found]:
    """The T2 scans that have no mask, unless another series of the patient has one."""
    people = {pair.image.person for pair in pairs}
    paired = {pair.image for pair in pairs}
    return [
        each
        for each in found
        if not (each.is_mask or each in paired or each.is_other_contrast or (each.person and each.person in people))
    ]


def _rows(pairs: Sequence[Pair], root: Path, out: Path) -> list[dict[str, str]]:
    def written(path: Path) -> str:
        relative = os.path.relpath(path, out)
        if relative.startswith("../../"):
            return str(path)
        # The leading dot keeps a name such as =1 from being run by a spreadsheet.
        return relative if relative[0].isalnum() or relative[0] == "." else f"./{relative}"

    columns = [column for column in ("mask", "gland", "pz", "cg") if any(column in pair.masks for pair in pairs)]
    named = sorted(zip(_case_ids(pairs, root), pairs, strict=True), key=lambda item: natural_order(item[0]))
    # A patient is named after their first case, so that no DICOM id is written.
    first_case: dict[str | Found, str] = {}
    # An anonymiser may give everybody one id.
    has_ids = len({pair.image.person for pair in pairs}) > 1 or len(pairs) <= 2
    return [
        {"case": case, "image": written(pair.image.path)}
        | {column: written(pair.masks[column].path) if column in pair.masks else "" for column in columns or ["mask"]}
        | {
            "patient": first_case.setdefault((has_ids and pair.image.person) or pair.image, case),
            "series": pair.image.series,
        }
        | {"confirm": "; ".join(pair.doubts)}
        for case, pair in named
    ]


def _case_ids(pairs: Sequence[Pair], root: Path) -> list[str]:
    """The shortest start of each scan's path that is its own, without the folders that all share."""
    paths = [(*pair.image.path.relative_to(root.parent).parts[:-1], stem(pair.image.path)) for pair in pairs]
    shared = 1
    while shared < min(map(len, paths)) - 1 and len(paths) > 1 and len({path[shared] for path in paths}) == 1:
        shared += 1
    starts = Counter(path[:length] for path in paths for length in range(len(path) + 1))
    ids = []
    for path in paths:
        length = next((n for n in range(shared + 1, len(path)) if starts[path[:n]] == 1), len(path))
        ids.append("_".join(path[shared:length] or path).lstrip("=+-@' ")[:48] or "case")
    totals, seen = Counter(map(str.casefold, ids)), Counter[str]()
    for number, case in enumerate(ids):
        seen[case.casefold()] += 1
        ids[number] = f"{case}_{seen[case.casefold()]}" if totals[case.casefold()] > 1 else case
    return ids


def _guess_labels(pairs: Sequence[Pair]) -> tuple[dict[str, list[Any]], str]:
    """With what the guess rests on."""
    masks = [pair.masks["mask"] for pair in pairs if "mask" in pair.masks]
    if not masks:
        return {}, "no file in a `mask` column needs any"
    held = list(dict.fromkeys(label for mask in masks for label in mask.labels))
    numbers = sorted(label for label in held if isinstance(label, int))
    labels: dict[str, list[Any]] = {}
    for name in held:
        if isinstance(name, str) and (region := region_named(name)):
            labels.setdefault(region, []).append(name)
    if labels:
        return labels, "from the structures' names"
    both = [mask for mask in masks if mask.labels == numbers][:_CASES_THAT_VOTE]
    if len(numbers) != 2 or not both:
        return {"gland": numbers or [1]}, "every label in the masks is taken for the gland"
    votes = []
    for mask in both:
        upright = read_labels(mask.path).in_lps_order()
        votes.append(
            zone_layout(upright.voxels == numbers[0], upright.voxels == numbers[1], upright.spacing_mm).is_swapped
        )
    pz, cg = numbers[::-1] if np.mean(votes) > 0.5 else numbers
    return {"pz": [pz], "cg": [cg]}, f"{pz} is taken for PZ, as it lies behind and around {cg}"
