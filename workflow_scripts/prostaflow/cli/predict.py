"""`predict`: a batch of scans, of which one bad one stops no other."""

import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from tempfile import TemporaryDirectory

from prostaflow.cli.channel_options import parse_channels
from prostaflow.engine.files import digest_file
from prostaflow.engine.sources import digest_parts, joined_digest
from prostaflow.errors import UserError
from prostaflow.imaging.formats.names import is_volume_file
from prostaflow.predicting import Predictor, Segmentation
from prostaflow.predicting.batch_folder import MASK, PICTURE, SEG, SLICER, BatchFolder, free_names, locked, shown
from prostaflow.predicting.segmentation import RESEARCH_ONLY
from prostaflow.scoring.columns import Row


@dataclass(frozen=True)
class Options:
    series: str | None = None
    channel: int | None = None
    any_contrast: bool = False
    seg: bool = False
    slicer: bool = False
    trust_code: bool = False

    def endings(self, scan: Path) -> list[str]:
        wanted = {MASK: True, PICTURE: True, SEG: self.seg and not is_volume_file(scan), SLICER: self.slicer}
        return [ending for ending, is_wanted in wanted.items() if is_wanted]


def predict_scans(
    model: Path, scans: list[Path], out: Path, glands: list[Path], further: list[str], options: Options
) -> None:
    series, channel = options.series, options.channel
    if glands and len(glands) != len(scans):
        raise UserError(f"give one --gland for each scan, in the same order: found {len(glands)} for {len(scans)}.")
    channels = parse_channels(further, len(scans))
    predictor = Predictor(model, options.trust_code)
    predictor.require_inputs(bool(glands), channels[0])
    scans = [Path(os.path.abspath(scan)) for scan in scans]
    gland_of, channels_of = dict(zip_longest(scans, glands)), dict(zip(scans, channels, strict=True))
    part = series or ("" if channel is None else f"channel {channel}")
    names = free_names(
        out, list(gland_of), part, [*scans, *glands, *(path for each in channels for path, _ in each.values())]
    )
    out.mkdir(parents=True, exist_ok=True)
    models = "one model" if predictor.fold_count == 1 else f"the mean of {predictor.fold_count} folds"
    print(f"Segmenting with {models}. {RESEARCH_ONLY}", flush=True)
    failed = 0
    for scan, name in names.items():
        row = {"name": name, "scan": shown(scan), "series": part, "model": shown(model), "use": RESEARCH_ONLY}
        digest = _digest_if_readable(scan)
        try:
            result = predictor.predict(scan, gland_of[scan], series, channel, options.any_contrast, channels_of[scan])
            endings = options.endings(scan)
            name = _save(result, endings, out, row, digest or "")
            remarks = [f"DOUBTFUL: {doubt}" for doubt in result.doubts]
            if options.seg and SEG not in endings:
                remarks.append("no SEG, as the scan is not DICOM")
            print(f"{name}: {'; '.join([result.describe(), *remarks])}", flush=True)
        except (UserError, OSError) as error:
            failed += 1
            with locked(out) as folder:
                folder.add_failure(_named(row, scan, folder) | {"status": "failed", "remarks": shown(error)}, digest)
            print(f"{name}: FAILED: {error}", file=sys.stderr, flush=True)
    print(f"The masks, pictures and volumes.csv are in {out}", flush=True)
    if failed:
        raise UserError(f"{failed} of {len(names)} scans failed, for the reasons above.")


def _digest_if_readable(scan: Path) -> str | None:
    try:
        return joined_digest(digest_parts(str(scan), digest_file))
    except (UserError, OSError):
        return None


def _save(result: Segmentation, endings: Sequence[str], out: Path, row: Row, scan_digest: str) -> str:
    """Gives the name that the files got."""
    with TemporaryDirectory(prefix=".drafts-", dir=out) as scratch:
        drafts = {ending: Path(scratch, f"draft{ending}") for ending in endings}
        for draft in drafts.values():
            result.save(draft)
        with locked(out) as folder:
            row = _named(row, result.sources[0], folder)
            folder.add(row | _measurements(result), scan_digest, drafts)
    return str(row["name"])


def _named(row: Row, scan: Path, folder: BatchFolder) -> Row:
    """Another call may have given the row's name to another scan in the meantime."""
    holder = folder.rows.get(row["name"], row)
    if (holder["scan"], holder["series"]) == (row["scan"], row["series"]):
        return row
    return row | {"name": folder.names([scan], row["series"])[scan]}


def _measurements(result: Segmentation) -> Row:
    return (
        {
            "status": "doubtful" if result.doubts else "ok",
            "remarks": "; ".join(result.doubts),
            "pz_ratio": result.pz_ratio,
        }
        | {f"{region}_ml": ml for region, ml in result.volumes_ml.items()}
        | {f"{region}_disagreement_pct": float(pct) for region, pct in result.disagreement_pct.items()}
    )
