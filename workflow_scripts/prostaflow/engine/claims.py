"""What each study tells a store that it uses, so that cleaning up never takes it, whoever cleans up and from where.

A job writes down a key or digest, waits while a removal is announced, and only then looks for it. A removal announces
itself, and only then reads the claims. So one of the two always sees the other.
"""

import os
import socket
import sys
import time
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

from prostaflow.engine.digest_cache import signature
from prostaflow.engine.files import children, digest_json, is_draft, read_json, replacing, write_json
from prostaflow.engine.paths import WorkPaths
from prostaflow.engine.receipts import receipted_jobs, receipts_of
from prostaflow.errors import UserError

_NAMES, _RUNNING = ".txt", ".running"
WHERE = "where.json"
# An announcement that has not been renewed for this long is that of a killed process. Hosts' clocks differ a little.
_LAPSES_S = 300


def claims_folder(store: Path, paths: WorkPaths) -> Path:
    """The inode tells a study from one that has since taken its path, or that has the same path on another host."""
    place = os.path.relpath(os.path.realpath(paths.root), os.path.realpath(store))
    return store / "claims" / f"{paths.study}-{digest_json([place, os.stat(paths.root).st_ino])[:12]}"


def every_claim(store: Path) -> list[Path]:
    files = (file for folder in children(store / "claims") for file in children(folder))
    return [file for file in files if file.suffix == _NAMES and not is_draft(file)]


def read_claim(file: Path) -> set[str]:
    return set(file.read_text(errors="replace").split())


def running_mark(claim: Path) -> Path:
    """It is there while the claim's job runs, and stays if that is killed."""
    return claim.with_suffix(_RUNNING)


class Claim:
    """One job's."""

    def __init__(self, store: Path, paths: WorkPaths) -> None:
        self._store, self._file = store, _registered(store, paths) / f"{uuid.uuid4().hex}{_NAMES}"

    def __enter__(self) -> Self:
        running_mark(self._file).touch()
        self._file.touch()
        return self

    def __exit__(self, *_: object) -> None:
        running_mark(self._file).unlink(missing_ok=True)

    def add(self, names: Iterable[str]) -> None:
        with self._file.open("a") as file:
            file.write("".join(f"{name}\n" for name in names))
        _wait_for_removals(self._store)


def write_claim(store: Path, paths: WorkPaths, names: Iterable[str]) -> Path:
    """Named after its content, so that repeating it only renews its date."""
    listed = sorted(names)
    file = _registered(store, paths) / f"{digest_json(listed)}{_NAMES}"
    with replacing(file) as draft:
        draft.write_text("\n".join(listed))
    return file


def claim_what_results_rest_on(paths: WorkPaths) -> None:
    """Results that were copied or moved here have no claims of their own yet."""
    receipts = {job: signature(paths.receipt(job)) for job in receipted_jobs(paths)}
    note, state = Path(paths.planning("claimed.json")), digest_json([os.path.realpath(paths.root), receipts])
    noted, claims = read_json(note) or (None, {})
    if noted != state or not _renewed(claims.values()):
        claims = _claim_receipts(paths)
        write_json(note, [state, claims])
    for store in claims:
        _wait_for_removals(Path(store))


def _claim_receipts(paths: WorkPaths) -> dict[str, str]:
    """Gives each store's claim. Reading a large study's receipts takes seconds."""
    keys: dict[str, set[str]] = defaultdict(set)
    for receipt in filter(None, receipts_of(paths).values()):
        keys[receipt.store].update(entry.key for entry in receipt.entries)
    return {store: str(write_claim(Path(store), paths, keys[store])) for store in keys if os.path.isdir(store)}


def _renewed(claims: Iterable[str]) -> bool:
    try:
        for claim in claims:
            os.utime(claim)
    except FileNotFoundError:
        return False
    return True


@contextmanager
def announcing_removal(store: Path) -> Iterator[Callable[[], None]]:
    """Jobs wait meanwhile. Call what it gives often, and before each removal."""
    notice, renewed = store / "removing" / uuid.uuid4().hex, time.time()

    def renew() -> None:
        nonlocal renewed
        if (passed := time.time() - renewed) > _LAPSES_S / 2:
            raise UserError("this command was held up for so long that jobs may have gone on. Give it again.")
        if passed > 1:
            renewed = time.time()
            notice.touch()

    notice.parent.mkdir(parents=True, exist_ok=True)
    notice.touch()
    try:
        if _removals(store) != [notice]:
            raise UserError(f"another `gc` or `erase` is at work in {store}. Try again in a few minutes.")
        yield renew
    finally:
        notice.unlink(missing_ok=True)


def _registered(store: Path, paths: WorkPaths) -> Path:
    os.makedirs(paths.root, exist_ok=True)
    folder = claims_folder(store, paths)
    if not (folder / WHERE).exists():
        write_json(folder / WHERE, f"{socket.gethostname()}:{os.path.abspath(paths.root)}")
    return folder


def _wait_for_removals(store: Path) -> None:
    if _removals(store):
        print(f"Waiting for `prostaflow gc` or `erase` to finish in {store}", file=sys.stderr, flush=True)
        while _removals(store):
            time.sleep(0.2)


def _removals(store: Path) -> list[Path]:
    in_force = []
    for notice in children(store / "removing"):
        with suppress(FileNotFoundError):
            if time.time() - notice.stat().st_mtime < _LAPSES_S:
                in_force.append(notice)
    return in_force
