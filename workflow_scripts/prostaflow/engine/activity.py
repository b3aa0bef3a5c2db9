"""Which jobs a run has handed out. It keeps that in a file, so that `status` sees it from any machine."""

import os
import socket
import time
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

import psutil

from prostaflow.engine.cluster.slurm import ask
from prostaflow.engine.files import read_json, write_json
from prostaflow.engine.paths import WorkPaths

# A run writes its file this often. One that has been silent for much longer was killed, or its machine went down.
_HEARTBEAT_S, _SILENT_S = 10, 90
_LIST_QUEUE = (
    "squeue",
    "--format=%i|%T",
    "--states=PENDING,CONFIGURING,RUNNING,SUSPENDED",
    "--noheader",
    "--all",
    "--array",
)


@dataclass(frozen=True)
class Attempt:
    """A job that has been started or submitted, and has not ended."""

    job: str
    log: str
    earlier_log_ns: int | None
    """When the log of an earlier attempt was last written."""
    slurm_id: str | None = None

    @classmethod
    def starting(cls, job: str, paths: WorkPaths) -> Self:
        return cls(job, paths.log(job), _written_ns(paths.log(job)))

    def printed(self) -> str:
        """Empty until it has started."""
        with suppress(OSError):
            if _written_ns(self.log) != self.earlier_log_ns:
                return Path(self.log).read_text(errors="replace")
        return ""


@dataclass(frozen=True)
class Activity:
    attempts: dict[str, Attempt]
    """By job, of every run of the study."""
    waiting: set[str]
    """Jobs that a run will start later."""

    @classmethod
    def read(cls, paths: WorkPaths) -> Self:
        attempts: dict[str, Attempt] = {}
        waiting: set[str] = set()
        for path in _files(paths):
            if stored := read_json(path):
                is_alive = _is_alive(path)
                listed = [Attempt(**each) for each in stored["attempts"]]
                attempts |= {each.job: each for each in _still_going(listed, is_alive)}
                if is_alive:
                    waiting.update(stored["waiting"])
        return cls(attempts, waiting)


class ActivityFile:
    """This process's."""

    def __init__(self, paths: WorkPaths) -> None:
        for path in _files(paths):
            if not _is_alive(path):
                path.unlink(missing_ok=True)
        self._path = Path(paths.planning(f"activity/{socket.gethostname()}.{os.getpid()}.json"))
        self._written: dict[str, object] = {}
        self._written_at = 0.0

    def update(self, attempts: Collection[Attempt], waiting: Collection[str]) -> None:
        content: dict[str, object] = {"attempts": list(map(asdict, attempts)), "waiting": sorted(waiting)}
        if content != self._written or time.monotonic() - self._written_at > _HEARTBEAT_S:
            with suppress(OSError):  # a full disk is for the jobs to report
                write_json(self._path, content)
            self._written, self._written_at = content, time.monotonic()

    def remove(self) -> None:
        self._path.unlink(missing_ok=True)


def _files(paths: WorkPaths) -> list[Path]:
    return sorted(Path(paths.planning("activity")).glob("[!.]*.json"))


def _written_ns(path: str | Path) -> int | None:
    try:
        return os.stat(path).st_mtime_ns
    except OSError:
        return None


def _is_alive(file: Path) -> bool:
    host, _, pid = file.stem.rpartition(".")
    if time.time() - (_written_ns(file) or 0) / 1e9 > _SILENT_S:
        return False
    try:
        return host != socket.gethostname() or psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def _still_going(attempts: list[Attempt], is_run_alive: bool) -> Iterator[Attempt]:
    """Slurm's jobs outlive a run that is killed, and a run hears late of their end. So the queue has the last word."""
    rows = ask(*_LIST_QUEUE) if any(each.slurm_id for each in attempts) else None
    queue = {row[0] for row in rows or ()}
    for attempt in attempts:
        if attempt.slurm_id in queue or (is_run_alive and (rows is None or not attempt.slurm_id)):
            yield attempt
