"""`predict` beside nnUNetv2_predict, each with one network, as whole processes."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import cycle, islice
from pathlib import Path

from benchmarks.speed.inputs import ZONED, kept, large_case
from benchmarks.speed.learning import train_compact
from benchmarks.speed.measuring import PROSTAFLOW, WORK, Cost, Row, emptied, measure, medians
from benchmarks.speed.nnunet import NnUNet

_THEIRS, _FEW, _MANY = "nnUNetv2_predict", 6, 200


def rows() -> Iterator[Row]:
    # Both have their default networks, whose speed does not depend on how long they trained.
    nnunet = NnUNet.trained(minutes=1)
    model = kept("model", partial(train_compact, 0.05)) / "results/s/runs/compact/s"
    export = emptied(WORK / "exported") / "model"
    yield Row("`export-model`, one network", measure(PROSTAFLOW, "export-model", model, export))

    def theirs(scans: Path, *options: str) -> Cost:
        return nnunet.predict(scans, emptied(WORK / "predicted"), nnunet.kept[-1]["checkpoint"], *options)

    def both_of_ours(what: str, scans: Path, beside: Cost, peer: str = _THEIRS, rounds: int = 1) -> Iterator[Row]:
        costs = medians(partial(_ours, export, scans), partial(_ours, model, scans), rounds=rounds)
        for kind, cost in zip(("an export", "a study's model"), costs, strict=True):
            yield Row(f"`predict` with {kind}, {what}", cost, peer, beside)

    one = _linked("one", [ZONED / "t2.nii.gz"])
    (their_one,) = medians(partial(theirs, one))
    yield from both_of_ours("one scan of 320 x 320 x 15", one, their_one, rounds=5)
    yield Row("`predict` with an export, that scan", _ours(export, one), "--disable_tta", theirs(one, "--disable_tta"))

    # nnU-Net would take half an hour over all of them, so its time is that of a few, scaled.
    scans = sorted(ZONED.parent.glob("Prostate3T*/t2.nii.gz"))[:_FEW]
    their_few = theirs(few := _linked("few", scans))
    yield Row(f"`predict` with an export, {_FEW} scans", _ours(export, few), _THEIRS, their_few)
    each_s = (their_few.seconds - their_one.seconds) / (_FEW - 1)
    their_many = replace(their_few, seconds=their_few.seconds + each_s * (_MANY - _FEW))
    many = _linked("many", list(islice(cycle(scans), _MANY)))
    yield Row(f"`predict` with an export, {_MANY} scans", _ours(export, many), f"{_THEIRS}, scaled", their_many)
    yield Row("The same call again", measure(PROSTAFLOW, "predict", export, *_arguments(many)))

    large = _linked("large", [large_case() / "t2.nii.gz"])
    yield from both_of_ours("one scan of 1024 x 1024 x 100", large, theirs(large))


def _linked(name: str, scans: Sequence[Path]) -> Path:
    folder = emptied(WORK / "scans" / name)
    for number, scan in enumerate(scans):
        (folder / f"scan{number}_0000.nii.gz").symlink_to(scan)
    return folder


def _ours(model: Path, scans: Path) -> Cost:
    emptied(WORK / "predicted")
    return measure(PROSTAFLOW, "predict", model, *_arguments(scans))


def _arguments(scans: Path) -> list[object]:
    return [*sorted(scans.iterdir()), "--out", WORK / "predicted"]
