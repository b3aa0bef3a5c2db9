"""Compute once: look a request up, or run it and keep what it wrote."""

import shutil
import time
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

from prostaflow.store.files import digest_json
from prostaflow.store.objects import Objects
from prostaflow.store.records import Record, Records


class Store:
    def __init__(self, root: Path) -> None:
        self._root = root
        self.objects = Objects(root)
        self.records = Records(root)

    def obtain(
        self, request: dict[str, Any], compute: Callable[[Path], dict[str, Any]], force: bool = False
    ) -> tuple[Record, bool]:
        """The record for `request`, and whether it was computed now.

        `compute` writes into the empty folder that it is given, and returns facts worth recording.
        """
        key = digest_json(request)
        generation = self.records.next_generation(key)
        latest = self.records.read(key, generation - 1)
        if latest and not force and all(map(self.objects.holds, latest.outputs.values())):
            return latest, False
        scratch = self._root / "scratch" / uuid.uuid4().hex
        scratch.mkdir(parents=True)
        try:
            started = time.monotonic()
            facts = compute(scratch) | {"duration_s": round(time.monotonic() - started, 3)}
            files = sorted(path for path in scratch.rglob("*") if path.is_file())
            outputs = {path.relative_to(scratch).as_posix(): self.objects.add(path) for path in files}
        finally:
            shutil.rmtree(scratch)
        return self.records.add(Record(request, outputs, facts, generation)), True
