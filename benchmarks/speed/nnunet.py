"""nnU-Net 2D, trained on the split of benchmarks/gland-holdout.yaml. The training is kept between runs."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.speed.measuring import CORES, DATA, PEER_SCRIPTS, WORK, Cost, emptied, measure, peer

HELD_OUT = ["Case05", "Case15", "Case25", "Case35", "Case45"]
SCANS = DATA / "promise12-half"


@dataclass(frozen=True)
class NnUNet:
    folder: Path

    @classmethod
    def trained(cls, minutes: int) -> "NnUNet":
        folder = WORK / f"nnunet-{minutes}-minutes-{CORES}-cores"
        if (folder / "peak_mb").exists():
            return cls(folder)
        new = cls(emptied(folder))
        cost = measure(peer("python"), PEER_SCRIPTS / "nnunet_training.py", SCANS, minutes, *HELD_OUT, env=new._folders)
        (new.folder / "peak_mb").write_text(str(cost.peak_mb))
        return new

    @property
    def kept(self) -> list[dict[str, Any]]:
        """Its checkpoints, with the seconds and steps that each took."""
        return list(json.loads((self.folder / "results" / "kept.json").read_bytes()))

    @property
    def peak_mb(self) -> float:
        return float((self.folder / "peak_mb").read_text())

    def held_out(self, kind: str) -> Path:
        """`kind` is `images` or `labels`."""
        return next(self.folder.glob(f"raw/*/{kind}Ts"))

    def predict(self, scans: Path, out: Path, checkpoint: str, *options: str, **variables: str) -> Cost:
        chosen = ["-d", 1, "-c", "2d", "-f", "all", "-chk", checkpoint, "-device", "cpu", "-npp", 1, "-nps", 1]
        return measure(
            peer("nnUNetv2_predict"), "-i", scans, "-o", out, *chosen, *options, env=self._folders | variables
        )

    @property
    def _folders(self) -> dict[str, str]:
        return {f"nnUNet_{name}": str(self.folder / name) for name in ("raw", "preprocessed", "results")}
