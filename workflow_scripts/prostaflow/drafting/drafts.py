"""A draft case table and study file, which say what needs confirming."""

import json
import os
from collections.abc import Generator, Iterator, Mapping, Sequence
from pathlib import Path

from prostaflow.drafting.described import described_cases, described_folder
from prostaflow.drafting.identities import Parts, case_ids, own_parts, patients
from prostaflow.drafting.meanings import guess_labels
from prostaflow.drafting.pairing import Pair, pair_up
from prostaflow.drafting.survey import Found, survey
from prostaflow.engine.sources import require_utf8
from prostaflow.errors import UserError
from prostaflow.methods.schema import schema_text
from prostaflow.report.csv_files import write_csv
from prostaflow.study.spelling import natural_order

_SCHEMA = "study.schema.json"
_STUDY = """\
# yaml-language-server: $schema={schema}
# A draft by `prostaflow init`. Settle each CONFIRM here and each `confirm` cell of cases.csv, empty those, and run
#   prostaflow check study.yaml
name: study
task: {task} # CONFIRM. gland: find the whole gland. zones: split a given gland. cascade: gland, then zones
folds: {folds}
cohorts:
  # CONFIRM that the scans of one person have one `patient` in the table: it keeps them in one fold.
  ours:
    cases: cases.csv
    labels: {labels} # CONFIRM: {basis}{channel}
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
    root, channel = folder.resolve(), None
    if described := described_folder(root):
        yield f"Using {described / 'dataset.json'}"
        cases, labels, channel = described_cases(described)
        paths: Sequence[Parts] = [(case,) for case in cases]
        basis = "from dataset.json"
    else:
        pairs = yield from _surveyed_pairs(root)
        labels, basis = guess_labels(pairs)
        paths = own_parts([pair.image.path for pair in pairs], root)
        cases = dict(zip(case_ids(paths), pairs, strict=True))
    out.mkdir(parents=True, exist_ok=True)
    rows = _rows(cases, dict(zip(cases, paths, strict=True)), out.resolve())
    write_csv(table, rows)
    has_zones = "cg" in labels if labels else any("cg" in pair.masks for pair in cases.values())
    if not os.path.lexists(out / _SCHEMA):
        (out / _SCHEMA).write_text(schema_text(), encoding="utf-8")
    study.write_text(
        _STUDY.format(
            schema=_SCHEMA,
            task="cascade" if has_zones else "gland",
            folds=max(2, min(4, len({row["patient"] for row in rows}))),
            labels=json.dumps(labels, ensure_ascii=False),
            basis=basis,
            channel="" if channel is None else f"\n    channel: {channel}",
        ),
        encoding="utf-8",
    )
    yield from (f"CONFIRM case {row['case']!r}: {row['confirm']}." for row in rows if row["confirm"])
    yield f"\nWrote {len(rows)} cases to {table}, and {study}. Read both, then run: prostaflow check {study}"


def _surveyed_pairs(root: Path) -> Generator[str, None, list[Pair]]:
    found = []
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
        raise UserError(f"{root} holds no scan that can be read. Give a folder with DICOM, NIfTI, MHD or NRRD files.")
    return sorted(pairs, key=lambda pair: natural_order(str(pair.image.path)))


def _unmasked(found: Sequence[Found], pairs: Sequence[Pair]) -> list[Found]:
    """The T2 scans that have no mask, unless another series of the patient has one."""
    people = {pair.image.person for pair in pairs}
    paired = {pair.image for pair in pairs}
    return [
        each
        for each in found
        if not (each.is_mask or each in paired or each.is_other_contrast or (each.person and each.person in people))
    ]


def _rows(cases: Mapping[str, Pair], paths: Mapping[str, Parts], out: Path) -> list[dict[str, str]]:
    def written(path: Path) -> str:
        relative = os.path.relpath(path, out)
        if relative.startswith("../../"):
            return str(path)
        # The leading dot keeps a name such as =1 from being run by a spreadsheet.
        return relative if relative[0].isalnum() or relative[0] == "." else f"./{relative}"

    ids = sorted(cases, key=natural_order)
    pairs = [cases[case] for case in ids]
    columns = [column for column in ("mask", "gland", "pz", "cg") if any(column in pair.masks for pair in pairs)]
    first, maybe = patients([paths[case] for case in ids], [pair.image.person for pair in pairs])
    for number, other in maybe.items():
        pairs[number].doubts.append(f"by its path it may be a visit of {ids[other]}. If so, give both one `patient`")
    return [
        {"case": case, "image": written(pair.image.path)}
        | {column: written(pair.masks[column].path) if column in pair.masks else "" for column in columns or ["mask"]}
        # A patient is named after their first case, so that no DICOM id is written.
        | {"patient": ids[first_case], "series": pair.image.series, "confirm": "; ".join(pair.doubts)}
        for case, pair, first_case in zip(ids, pairs, first, strict=True)
    ]
