"""`predict`: a batch of scans, of which one bad one stops no other."""

import os
import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import count, zip_longest
from pathlib import Path
from typing import Any

from prostaflow.errors import UserError
from prostaflow.imaging.sources import is_volume_file, stem
from prostaflow.predicting import Predictor, Segmentation
from prostaflow.predicting.segmentation import RESEARCH_ONLY
from prostaflow.report.csv_files import read_csv, write_csv
from prostaflow.store.files import replacing

_REGIONS = ("gland", "cg", "pz")
_NUMBERS = (*(f"{name}_ml" for name in _REGIONS), "pz_ratio", *(f"{name}_disagreement_pct" for name in _REGIONS))
_COLUMNS = ("name", "status", *_NUMBERS, "remarks", "scan", "series", "model", "use")
_MASK, _PICTURE, _SEG = ".nii.gz", ".png", ".seg.dcm"


def predict_scans(
    model: Path, scans: list[Path], out: Path, glands: list[Path], series: str | None, channel: int | None, seg: bool
) -> None:
    if glands and len(glands) != len(scans):
        raise UserError(f"give one --gland for each scan, in the same order: found {len(glands)} for {len(scans)}.")
    predictor = Predictor(model)
    predictor.require_gland_as_needed(bool(glands))
    table, given = out / "volumes.csv", dict(zip_longest(map(_absolute, scans), glands))
    rows = _earlier_rows(table)
    names = _output_names(list(given), series or "", rows)
    _refuse_overwriting(names, out, [*scans, *glands], rows)
    models = "one model" if predictor.fold_count == 1 else f"the mean of {predictor.fold_count} folds"
    print(f"Segmenting with {models}. {RESEARCH_ONLY}", flush=True)
    failed = 0
    for scan, name in names.items():
        row = {"name": name, "scan": str(scan), "series": series or "", "model": str(model), "use": RESEARCH_ONLY}
        try:
            result = predictor.predict(scan, given[scan], series, channel)
            rows.pop(name, None)
            (out / f"{name}{_SEG}").unlink(missing_ok=True)  # an earlier model's would pass for this one's
            for ending in (_MASK, _PICTURE, *[_SEG] * (seg and not is_volume_file(scan))):
                result.save(out / f"{name}{ending}")
            rows[name] = row | _measurements(result)
            remarks = [f"DOUBTFUL: {doubt}" for doubt in result.doubts]
            remarks += ["no SEG, as the scan is not DICOM"] * (seg and is_volume_file(scan))
            print(f"{name}: {'; '.join([result.describe(), *remarks])}", flush=True)
        except (UserError, OSError) as error:
            failed += 1
            # An earlier result stays, with the row that describes it.
            if name not in rows or rows[name]["status"] == "failed":
                rows[name] = row | {"status": "failed", "remarks": str(error)}
            print(f"{name}: FAILED: {error}", file=sys.stderr, flush=True)
        with replacing(table) as draft:
            write_csv(draft, list(rows.values()), decimals=3, columns=_COLUMNS)
    print(f"The masks, pictures and volumes.csv are in {out}", flush=True)
    if failed:
        raise UserError(f"{failed} of {len(names)} scans failed, for the reasons above.")


def _absolute(path: Path) -> Path:
    return Path(os.path.abspath(path))


def _earlier_rows(table: Path) -> dict[str, dict[str, Any]]:
    if not table.exists():
        return {}
    if table.read_bytes().partition(b"\n")[0].strip() != ",".join(_COLUMNS).encode():
        raise UserError(f"{table} is not as `predict` wrote it, and would be overwritten. Choose another --out.")
    return {row["name"]: row for row in read_csv(table)}


def _output_names(scans: Sequence[Path], series: str, earlier: Mapping[str, Mapping[str, Any]]) -> dict[Path, str]:
    """After the file or folder, with as many parents' names as tell it from the others, an earlier batch's too."""
    known = {(row["scan"], row["series"]): name for name, row in earlier.items()}
    names = {scan: known[str(scan), series] for scan in scans if (str(scan), series) in known}
    taken = set(map(str.casefold, earlier))
    for parents in range(max(len(scan.parts) for scan in scans)):
        wishes = {
            scan: "_".join([*scan.parts[1:-1][::-1][:parents][::-1], stem(scan)]) for scan in scans if scan not in names
        }
        wanted = Counter(map(str.casefold, wishes.values()))
        names |= {
            scan: name for scan, name in wishes.items() if wanted[name.casefold()] == 1 and name.casefold() not in taken
        }
        taken.update(map(str.casefold, names.values()))
    for scan in (scan for scan in scans if scan not in names):  # such as t2.mhd and t2.nii in one folder
        names[scan] = next(name for n in count(1) if (name := f"{stem(scan)}_{n}").casefold() not in taken)
        taken.add(names[scan].casefold())
    return {scan: names[scan] for scan in scans}


def _refuse_overwriting(
    names: Mapping[Path, str], out: Path, inputs: Sequence[Path], earlier: Mapping[str, Any]
) -> None:
    """Only what an earlier batch wrote may be replaced, and not even that if it is now an input."""
    read = {os.path.realpath(path) for path in inputs}
    for path, name in (
        (out / f"{name}{ending}", name) for name in names.values() for ending in (_MASK, _PICTURE, _SEG)
    ):
        if os.path.realpath(path) in read or (os.path.lexists(path) and name not in earlier):
            what = "is an input" if os.path.realpath(path) in read else "exists"
            raise UserError(f"{path} {what}, and would be overwritten. Choose another --out.")


def _measurements(result: Segmentation) -> dict[str, Any]:
    return (
        {
            "status": "doubtful" if result.doubts else "ok",
            "remarks": "; ".join(result.doubts),
            "pz_ratio": result.pz_ratio,
        }
        | {f"{region}_ml": ml for region, ml in result.volumes_ml.items()}
        | {f"{region}_disagreement_pct": float(pct) for region, pct in result.disagreement_pct.items()}
    )
