"""Clearing the lock that Snakemake leaves when it is killed. Its locks do not say whose they are, so we note that."""

import atexit
import os
import socket
import sys
from pathlib import Path

import psutil

from prostaflow.engine.claims import claim_what_results_rest_on
from prostaflow.engine.files import read_json, write_json
from prostaflow.engine.paths import WorkPaths

_LOCKS = Path(".snakemake/locks")


def clear_dead_locks(paths: WorkPaths) -> None:
    """Only this study's, and only if all who may hold them have died. Another host's process may be alive."""
    notes = _notes(paths)
    locks = [lock for lock in _LOCKS.glob("*.lock") if notes and _is_for(lock, paths)]
    if locks and not all(map(_has_died, notes)):
        return
    for lock in locks:
        lock.unlink(missing_ok=True)
    if locks:
        print("Cleared the lock of an earlier run, which was killed.", file=sys.stderr)
    for note in filter(_has_died, notes):
        note.unlink(missing_ok=True)


def is_running(paths: WorkPaths) -> bool:
    return not all(map(_has_died, _notes(paths)))


def note_this_scheduler(paths: WorkPaths) -> None:
    """Beside the plan; and in the store, what its results rest on."""
    host, process = socket.gethostname(), psutil.Process()
    note = Path(paths.planning("schedulers"), f"{host}.{process.pid}.json")
    write_json(note, {"host": host, "pid": process.pid, "started": process.create_time()})
    atexit.register(_forget, note.absolute(), process.pid)
    claim_what_results_rest_on(paths)


def _notes(paths: WorkPaths) -> list[Path]:
    return list(Path(paths.planning("schedulers")).glob("[!.]*.json"))


def _forget(note: Path, pid: int) -> None:
    if os.getpid() == pid:
        note.unlink(missing_ok=True)


def _is_for(lock: Path, paths: WorkPaths) -> bool:
    """A lock lists the files that its run reads or writes."""
    try:
        return any(line.startswith(f"{paths.root}/") for line in lock.read_text().splitlines())
    except FileNotFoundError:
        return False


def _has_died(note: Path) -> bool:
    scheduler = read_json(note)
    if not scheduler:
        return True
    if scheduler["host"] != socket.gethostname():
        # With no lock left, as after --unlock, its note would only stand in the way of the next one.
        return not any(_LOCKS.glob("*.lock"))
    try:
        process = psutil.Process(scheduler["pid"])
        # A number is used again, by a process that started later. Setting the clock moves a start a little.
        return process.status() == psutil.STATUS_ZOMBIE or abs(process.create_time() - scheduler["started"]) > 60
    except psutil.NoSuchProcess:
        return True
