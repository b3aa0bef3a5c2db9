"""`predict` beside nnUNetv2_predict, each with one network, as whole processes."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.speed.inputs import ZONED, large_case
from benchmarks.speed.learning import train_compact
from benchmarks.speed.measuring import PROSTAFLOW, WORK, Cost, Row, emptied, measure, medians
from benchmarks.speed.nnunet import NnUNet

_OPTIONS = {"nnUNetv2_predict": (), "nnUNetv2_predict --disable_tta": ("--disable_tta",)}


def rows() -> Iterator[Row]:
    nnunet, study = NnUNet.trained(on_any_cores=True), WORK / "predicting"
    train_compact(0.1, study)  # the default network, with fewer steps
    batches = {
        "one scan of 320 x 320 x 15": ([ZONED / "t2.nii.gz"], 3),
        "17 such scans": (sorted(ZONED.parent.glob("Prostate3T*/t2.nii.gz")), 1),
        "one scan of 1024 x 1024 x 100": ([large_case() / "t2.nii.gz"], 1),
    }
    for what, (scans, rounds) in batches.items():
        folder = emptied(WORK / "scans")
        for number, scan in enumerate(scans):
            (folder / f"scan{number}_0000.nii.gz").symlink_to(scan)
        theirs = (partial(_theirs, nnunet, folder, options) for options in _OPTIONS.values())
        ours, *others = medians(partial(_ours, study / "results/s/runs/compact/s", folder), *theirs, rounds=rounds)
        yield from (Row(f"`predict`, {what}", ours, *each) for each in zip(_OPTIONS, others, strict=True))


def _ours(model: Path, scans: Path) -> Cost:
    return measure(PROSTAFLOW, "predict", model, *sorted(scans.iterdir()), "--out", emptied(WORK / "predicted"))


def _theirs(nnunet: NnUNet, scans: Path, options: tuple[str, ...]) -> Cost:
    return nnunet.predict(scans, emptied(WORK / "predicted"), nnunet.kept[-1]["checkpoint"], *options)
