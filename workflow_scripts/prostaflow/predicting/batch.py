"""One scan of a batch, from its request to its files and row. A bad one stops no other."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib import metadata
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from prostaflow.engine.files import digest_json
from prostaflow.errors import UserError
from prostaflow.imaging.formats.names import is_volume_file
from prostaflow.predicting.batch_folder import MASK, PICTURE, SEG, SLICER, BatchFolder, locked, shown
from prostaflow.predicting.predictor import Predictor
from prostaflow.predicting.requests import Request, digest_if_readable
from prostaflow.predicting.segmentation import RESEARCH_ONLY, Segmentation
from prostaflow.scoring.columns import Row


@dataclass(frozen=True)
class Options:
    any_contrast: bool = False
    seg: bool = False
    slicer: bool = False

    def endings(self, scan: Path) -> list[str]:
        wanted = {MASK: True, PICTURE: True, SEG: self.seg and not is_volume_file(scan), SLICER: self.slicer}
        return [ending for ending, is_wanted in wanted.items() if is_wanted]


@dataclass(frozen=True)
class Outcome:
    kind: Literal["ok", "doubtful", "failed", "done before"]
    line: str


@dataclass(frozen=True)
class Batch:
    predictor: Predictor
    model: Path
    folder: BatchFolder
    """As it was at the start."""
    options: Options

    def segment(self, request: Request, name: str) -> Outcome:
        row = {"name": name, "scan": shown(request.scan), "series": request.part}
        row |= {"model": shown(self.model), "use": RESEARCH_ONLY}
        scan_digest, endings = digest_if_readable(request.scan), self.options.endings(request.scan)
        digest = digest_json([self._digest, scan_digest, request.part, request.digest_other_inputs()])
        if self.folder.has_result(name, digest, endings):
            return Outcome("done before", "")
        try:
            result = self.predictor.predict(
                request.scan,
                request.gland,
                request.series,
                request.channel,
                self.options.any_contrast,
                request.channels,
            )
            name = self._save(request, result, endings, row, scan_digest or "", digest)
        except (UserError, OSError) as error:
            with locked(self.folder.path) as folder:
                row = _named(row, request, folder) | {"status": "failed", "remarks": shown(error)}
                folder.add_failure(row, scan_digest)
            return Outcome("failed", f"{name}: FAILED: {error}")
        remarks = [f"DOUBTFUL: {doubt}" for doubt in result.doubts]
        if self.options.seg and SEG not in endings:
            remarks.append("no SEG, as the scan is not DICOM")
        return Outcome("doubtful" if result.doubts else "ok", f"{name}: {'; '.join([result.describe(), *remarks])}")

    @cached_property
    def _digest(self) -> str:
        return digest_json([self.predictor.digest, metadata.version("prostaflow"), self.options.any_contrast])

    def _save(
        self, request: Request, result: Segmentation, endings: Sequence[str], row: Row, scan_digest: str, digest: str
    ) -> str:
        """Gives the name that the files got."""
        with TemporaryDirectory(prefix=".drafts-", dir=self.folder.path) as scratch:
            drafts = {ending: Path(scratch, f"draft{ending}") for ending in endings}
            for draft in drafts.values():
                result.save(draft)
            measured = _measurements(result)
            with locked(self.folder.path) as folder:
                row = _named(row, request, folder)
                folder.add(row | measured, scan_digest, digest, drafts)
        return str(row["name"])


def _named(row: Row, request: Request, folder: BatchFolder) -> Row:
    """Another call may have given the row's name to another scan in the meantime."""
    holder = folder.rows.get(row["name"], row)
    if (holder["scan"], holder["series"]) == (row["scan"], row["series"]):
        return row
    return row | {"name": folder.names([request])[request]}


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
