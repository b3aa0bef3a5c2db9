"""Compute once: look a request up, or run it and keep what it wrote."""

import os
import shutil
import time
import uuid
from collections.abc import Callable, Iterable
from pathlib import Path

from prostaflow.engine.claims import Claim
from prostaflow.engine.files import digest_file, digest_json, read_json, write_json
from prostaflow.engine.objects import Objects
from prostaflow.engine.records import Record, Records
from prostaflow.engine.typed import Json
from prostaflow.errors import RepeatableError


class Store:
    def __init__(self, root: Path, claim: Claim | None = None) -> None:
        self._root, self._claim = root, claim
        self.objects = Objects(root)
        self.records = Records(root)

    def obtain(self, request: Json, compute: Callable[[Path], Json], force: bool = False) -> tuple[Record, bool]:
        """The record for `request`, and whether it was computed now.

        `compute` writes into the empty folder that it is given, and returns what to record beside the key.
        """
        key = digest_json(request)
        self.claim([key])
        generation = self.records.next_generation(key)
        if not force and (record := self.intact(key, generation - 1)):
            return record, False
        if not force and (reason := self.failure(key)):
            raise RepeatableError(f"{reason} It failed this way before, and was not tried again.")
        try:
            outputs, hardware = self._computed(compute)
        except RepeatableError as error:
            write_json(self._failure_path(key), str(error))
            self.checkpoint_path(key).unlink(missing_ok=True)
            raise
        record = self.records.add(Record(request, outputs, hardware, generation))
        for outdated in (self.checkpoint_path(key), self._failure_path(key)):
            outdated.unlink(missing_ok=True)
        return record, True

    def claim(self, names: Iterable[str]) -> None:
        """Keys or digests, before they are relied on."""
        if self._claim:
            self._claim.add(names)

    def has_answer(self, key: str) -> bool:
        """Whether `obtain` would compute nothing."""
        return bool(self.intact(key, self.records.next_generation(key) - 1) or self.failure(key))

    def places(self, records: Iterable[tuple[str, int]], objects: Iterable[str]) -> list[str]:
        """Records are given by key and generation. As text, since a large study asks for hundreds of thousands."""
        root = str(self._root)
        paths = [f"{root}/records/{key[:2]}/{key}/{generation}" for key, generation in records]
        return paths + [f"{root}/objects/{digest[:2]}/{digest}" for digest in objects]

    def failure(self, key: str) -> str | None:
        reason: str | None = read_json(self._failure_path(key))
        return reason

    def checkpoint_path(self, key: str) -> Path:
        """Under the key, so that other settings or data never resume it."""
        return self._root / "checkpoints" / key

    def size_bytes(self) -> int:
        return sum(os.lstat(f"{folder}/{name}").st_size for folder, _, names in os.walk(self._root) for name in names)

    def _failure_path(self, key: str) -> Path:
        return self._root / "failures" / f"{key}.json"

    def intact(self, key: str, generation: int) -> Record | None:
        record = self.records.read(key, generation)
        return record if record and all(map(self.objects.holds, record.outputs.values())) else None

    def _computed(self, compute: Callable[[Path], Json]) -> tuple[dict[str, str], Json]:
        scratch = self._root / "scratch" / uuid.uuid4().hex
        scratch.mkdir(parents=True, exist_ok=True)
        try:
            started = time.monotonic()
            hardware = compute(scratch) | {"duration_s": round(time.monotonic() - started, 3)}
            digests = {path: digest_file(path) for path in sorted(scratch.rglob("*")) if path.is_file()}
            self.claim(digests.values())
            for path, digest in digests.items():
                self.objects.add(path, digest)
            return {path.relative_to(scratch).as_posix(): digest for path, digest in digests.items()}, hardware
        finally:
            shutil.rmtree(scratch, ignore_errors=True)  # on NFS a file that is still open stays
