"""One unit through the store. Its step's module is imported only if something has to be computed."""

import os
import platform
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path

from prostaflow.engine.digest_cache import signature
from prostaflow.engine.files import digest_file, digest_json
from prostaflow.engine.keeping import Keeper
from prostaflow.engine.receipts import Entry
from prostaflow.engine.records import Record
from prostaflow.engine.sources import digest_parts, joined_digest, source_files
from prostaflow.engine.step import step_of
from prostaflow.engine.store import Store
from prostaflow.engine.tickets import Unit
from prostaflow.engine.typed import Json
from prostaflow.errors import UnusableGpuError, UserError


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
    _seen: dict[str, tuple[dict[str, str], list[str]]] = field(default_factory=dict)

    def has_answer(self, unit: Unit) -> bool:
        request = self._request(unit.without_excluded())
        return bool(self._kept_record(unit, request)) or self.store.has_answer(digest_json(request))

    def checkpoint_path(self, unit: Unit) -> Path:
        return self.store.checkpoint_path(digest_json(self._request(unit.without_excluded())))

    def attempt(self, unit: Unit) -> Done | str:
        """Give a problem as text, so that one run reports every bad case."""
        try:
            read = {unit.exclusion.file: self._examine(unit.exclusion.file)[1]} if unit.exclusion else {}
            unit = unit.without_excluded()
            request = self._request(unit)
            if kept := self._kept_record(unit, request):
                record, was_computed = kept, False
            else:
                if unit.kept_record and not self.is_forced:
                    print(f"{unit.label}: not kept, as its inputs differ now or the store has lost it", flush=True)
                record, was_computed = self.obtain(unit)
            destinations = {name: _destination(unit, name) for name in record.outputs}
            for name, destination in destinations.items():
                self.keeper.place(record.outputs[name], destination)
        except UnusableGpuError:  # it is the whole job's
            raise
        except (UserError, OSError) as error:
            return str(error)
        read |= {path: self._examine(path)[1] for path in unit.inputs.values()}
        return Done(
            Entry(record.key, record.generation, unit.inputs, destinations, bool(kept)), record, was_computed, read
        )

    def obtain(self, unit: Unit) -> tuple[Record, bool]:
        """Its record, and whether it was computed now. It touches only the store."""
        request = self._request(unit)
        compute = partial(self._compute, unit, self.store.checkpoint_path(digest_json(request)))
        return self.store.obtain(request, compute, self.is_forced)

    def _kept_record(self, unit: Unit, request: Json) -> Record | None:
        if not unit.kept_record or self.is_forced:
            return None
        self.store.claim([unit.kept_record[0]])
        record = self.store.intact(*unit.kept_record)
        return record if record and record.request["inputs"] == request["inputs"] else None

    def _examine(self, path: str) -> tuple[dict[str, str], list[str]]:
        if path not in self._seen:
            self._seen[path] = _examine(path)
        return self._seen[path]

    def _request(self, unit: Unit) -> Json:
        return unit.request(lambda path: joined_digest(self._examine(path)[1]))

    def _compute(self, unit: Unit, checkpoint: Path, out: Path) -> Json:
        step = step_of(unit)
        resuming = {"checkpoint": checkpoint} if step.resumes else {}
        recorded = step.run(*step.arguments(unit), out, **resuming) or {}
        for path in unit.inputs.values():
            if self._has_changed(path):
                checkpoint.unlink(missing_ok=True)
                raise UserError(f"{path} changed while it was being read, so nothing was stored. Run the study again.")
        return {"machine": platform.machine(), "cpu": _cpu_name(), "threads": self.threads, **recorded}

    def _has_changed(self, path: str) -> bool:
        """A signature also changes with a file's mode, owner or links, so the bytes have the last word."""
        signatures, digests = self._examine(path)
        if _signatures(path) == signatures:
            return False
        now = _examine(path)
        if now[1] == digests:
            self._seen[path] = now
        return now[1] != digests


def _signatures(path: str) -> dict[str, str]:
    return {file: signature(file) for file in source_files(path)}


def _examine(path: str) -> tuple[dict[str, str], list[str]]:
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
