"""Timing whole commands, and setting their costs side by side."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

REPOSITORY = Path(__file__).parents[2]
DATA = REPOSITORY.parent / "shared" / "data"
WORK = REPOSITORY / ".bench"
PEER_SCRIPTS = Path(__file__).with_name("peers")
PROSTAFLOW = Path(sys.executable).with_name("prostaflow")
CORES = len(os.sched_getaffinity(0))


def peer(program: str) -> Path:
    return REPOSITORY / ".venv-peers" / "bin" / program


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_mb: float
    """Of the largest process."""
    output: str = ""

    def __str__(self) -> str:
        duration = f"{self.seconds * 1000:.1f} ms" if self.seconds < 0.1 else f"{self.seconds:,.2f} s"
        return f"{duration}, {self.peak_mb:,.0f} MB"


@dataclass(frozen=True)
class Row:
    what: str
    ours: Cost | None
    peer: str = ""
    theirs: Cost | None = None
    is_bound: bool = False
    """The peer was stopped before it had done the same."""

    def __str__(self) -> str:
        ratio = f"{self.theirs.seconds / self.ours.seconds:.1f}x" if self.ours and self.theirs else ""
        over = "over " * self.is_bound
        theirs = f"{over}{self.theirs}" if self.theirs else ""
        return f"| {self.what} | {self.ours or 'not reached'} | {self.peer} | {theirs} | {ratio and over + ratio} |"


def measure(*command: object, cwd: Path = REPOSITORY, env: Mapping[str, str] | None = None) -> Cost:
    """Through GNU time, as a child's own figure for memory starts from its parent's."""
    peak_kb = WORK / f"peak-{os.getpid()}.txt"
    started = time.monotonic()
    done = subprocess.run(
        ["time", "--format=%M", f"--output={peak_kb}", *map(str, command)],
        cwd=cwd,
        env={**os.environ, "OMP_NUM_THREADS": str(CORES), **(env or {})},
        capture_output=True,
        text=True,
    )
    seconds = time.monotonic() - started
    if done.returncode:
        sys.exit(f"{' '.join(map(str, command[:6]))} failed:\n{done.stdout[-3000:]}{done.stderr[-3000:]}")
    return Cost(seconds, int(peak_kb.read_text()) * 1024 / 1e6, done.stdout)


def medians(*contenders: Callable[[], Cost], rounds: int = 3) -> list[Cost]:
    """They take turns, so that a busy moment favours none."""
    costs = [[contender() for contender in contenders] for _ in range(rounds)]
    return [sorted(own, key=lambda cost: cost.seconds)[rounds // 2] for own in zip(*costs, strict=True)]


def emptied(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    os.sync()  # or the next command would wait for the last one's writes
    return folder
