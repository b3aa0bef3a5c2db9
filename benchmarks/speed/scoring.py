"""All that `score` gives, beside surface-distance, MONAI and MedPy. MedPy has no surface Dice, and so does less."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from benchmarks.speed.inputs import ZONED, large_case
from benchmarks.speed.measuring import PEER_SCRIPTS, PROSTAFLOW, Cost, Row, measure, medians, peer

# MedPy would take many minutes on the large case.
_USUAL_PEERS, _LARGE_PEERS = ("surface_distance", "monai", "medpy"), ("surface_distance", "monai")


def rows() -> Iterator[Row]:
    yield from _rows("320 x 320 x 15", ZONED, _USUAL_PEERS, calls=15, rounds=5)
    # The median of three calls leaves out the first, which imports the library.
    yield from _rows("1024 x 1024 x 100", large_case(), _LARGE_PEERS, calls=3, rounds=1)


def _rows(size: str, folder: Path, peers: tuple[str, ...], calls: int, rounds: int) -> Iterator[Row]:
    masks = folder / "zones_msd.nii.gz", folder / "zones.nii.gz"

    def script(library: str, times: int) -> Cost:
        python = sys.executable if library == "prostaflow" else peer("python")
        return measure(python, PEER_SCRIPTS / "metrics.py", library, *masks, times)

    def one_call(library: str) -> Cost:
        cost = script(library, calls)
        return replace(cost, seconds=float(cost.output))

    ours, theirs = one_call("prostaflow"), {library: one_call(library) for library in peers}
    yield from (Row(f"All metrics, {size}, one call", ours, library, cost) for library, cost in theirs.items())
    fastest = min(theirs, key=lambda library: theirs[library].seconds)
    ours, other = medians(partial(measure, PROSTAFLOW, "score", *masks), partial(script, fastest, 1), rounds=rounds)
    yield Row(f"`score`, {size}, whole process", ours, f"a script with {fastest}", other)
