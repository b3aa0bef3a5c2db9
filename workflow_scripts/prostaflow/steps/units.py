"""One unit through the store. Its step's module is imported only if something has to be computed."""

import json
import os
import platform
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from prostaflow.errors import UnusableGpuError, UserError
from prostaflow.imaging.sources import source_files
from prostaflow.store.digest_cache import signature
from prostaflow.store.files import digest_file, digest_json
from prostaflow.store.records import Record
from prostaflow.store.store import Store
from prostaflow.study.keeping import Keeper
from prostaflow.study.receipts import Entry
from prostaflow.study.tickets import Unit, digest_parts, joined_digest


@dataclass(frozen=True)
class Done:
    entry: Entry
    record: Record
    was_computed: bool
    read: dict[str, list[str]]
    """The digests of its inputs, by path."""


@dataclass(frozen=True)
class UnitRunner:
    store: Store
    keeper: Keeper
    threads: int
    is_forced: bool
    _seen: dict[str, tuple[dict[str, list[int]], list[str]]] = field(default_factory=dict)

    def has_answer(self, unit: Unit) -> bool:
        return self.store.has_answer(digest_json(self._request(unit.sifted())))

    def checkpoint_path(self, unit: Unit) -> Path:
        return self.store.checkpoint_path(digest_json(self._request(unit.sifted())))

    def attempt(self, unit: Unit) -> Done | str:
        """Give a problem as text, so that one run reports every bad case."""
        try:
            read = {unit.sieve["file"]: self._examine(unit.sieve["file"])[1]} if unit.sieve else {}
            unit = unit.sifted()
            request = self._request(unit)
            checkpoint = self.store.checkpoint_path(digest_json(request))
            record, was_computed = self.store.obtain(
                request, lambda out: self._compute(unit, out, checkpoint), self.is_forced
            )
            destinations = {name: _destination(unit, name) for name in record.outputs}
            for name, destination in destinations.items():
                self.keeper.make_way(destination)
                self.store.objects.copy_out(record.outputs[name], Path(destination))
        except UnusableGpuError:  # it is the whole job's
            raise
        except (UserError, OSError) as error:
            return str(error)
        read |= {path: self._examine(path)[1] for path in unit.inputs.values()}
        return Done(Entry(record.key, record.generation, unit.inputs, destinations), record, was_computed, read)

    def _examine(self, path: str) -> tuple[dict[str, list[int]], list[str]]:
        if path not in self._seen:
            self._seen[path] = _examine(path)
        return self._seen[path]

    def _request(self, unit: Unit) -> dict[str, Any]:
        return unit.request(lambda path: joined_digest(self._examine(path)[1]))

    def _compute(self, unit: Unit, out: Path, checkpoint: Path) -> dict[str, Any]:
        # A key ignores the order of a mapping, so the step must not see it either.
        inputs = {role: Path(path) for role, path in sorted(unit.inputs.items())}
        settings = json.loads(json.dumps(unit.settings, sort_keys=True))
        resuming = {"checkpoint": checkpoint} if unit.step == "train" else {}
        facts = import_module(unit.modules[0]).run(inputs, settings, out, **resuming) or {}
        for path in unit.inputs.values():
            if self._has_changed(path):
                checkpoint.unlink(missing_ok=True)
                raise UserError(f"{path} changed while it was being read, so nothing was stored. Run the study again.")
        return {"machine": platform.machine(), "cpu": _cpu_name(), "threads": self.threads, **facts}

    def _has_changed(self, path: str) -> bool:
        """A signature also changes with a file's mode, owner or links, so the bytes have the last word."""
        signatures, digests = self._examine(path)
        if _signatures(path) == signatures:
            return False
        now = _examine(path)
        if now[1] == digests:
            self._seen[path] = now
        return now[1] != digests


def _signatures(path: str) -> dict[str, list[int]]:
    return {file: signature(file) for file in source_files(path)}


def _examine(path: str) -> tuple[dict[str, list[int]], list[str]]:
    try:
        return _signatures(path), digest_parts(path, digest_file)
    except OSError as error:
        # The name of a file within a DICOM folder may be the patient's.
        subject = f"a file in {path}" if os.path.isdir(path) else path
        raise UserError(
            f"{subject} cannot be read ({error.strerror}). Check that it is there, and yours to read."
        ) from error


def _destination(unit: Unit, name: str) -> str:
    top, slash, below = name.partition("/")
    return unit.outputs[top] + slash + below


@cache
def _cpu_name() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    return next(
        (line.partition(":")[2].strip() for line in lines if line.startswith("model name")), platform.processor()
    )
