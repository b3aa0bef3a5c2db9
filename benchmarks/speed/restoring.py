"""The demo: computed, left alone, and restored from the store."""

import shutil
from collections.abc import Iterator

from benchmarks.speed.measuring import CORES, PROSTAFLOW, WORK, Cost, Row, emptied, measure, medians
from benchmarks.speed.scheduling import idle_rows


def rows() -> Iterator[Row]:
    folder = emptied(WORK / "demo")
    computed = measure(PROSTAFLOW, "run", "demo", "--cores", CORES, cwd=folder)
    yield from idle_rows("the demo", "demo", folder)

    def restored() -> Cost:
        for name in ("results", "logs", ".snakemake"):
            shutil.rmtree(folder / name)
        cost = measure(PROSTAFLOW, "run", "demo", "--cores", CORES, cwd=folder)
        assert all(": 0 computed" in log.read_text() for log in folder.glob("logs/demo/train/**/*.log"))
        return cost

    yield Row("Restoring the demo", medians(restored)[0], "computing it", computed)
