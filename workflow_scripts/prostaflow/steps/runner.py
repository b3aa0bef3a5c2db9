"""Runs a job's units through the store. A step's module is imported only if something has to be computed."""

import json
import platform
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from prostaflow.errors import UserError
from prostaflow.imaging.sources import source_files
from prostaflow.store.digest_cache import signature
from prostaflow.store.files import digest_file, write_json
from prostaflow.store.records import Record
from prostaflow.store.store import Store
from prostaflow.study.tickets import RECEIPT_FORMAT, Unit, digest_source, digest_step_sources


def run_ticket(path: Path, threads: int) -> None:
    ticket = json.loads(path.read_bytes())
    units = [Unit(**unit) for unit in ticket["units"]]
    # If the code was edited since the plan was made, the receipt must not vouch for the plan's code.
    fulfilled = ticket["digest"] if digest_step_sources(units) == ticket["sources"] else None
    print(f"{ticket['job']}: started", flush=True)
    runner = _Runner(Store(Path(ticket["store"])), threads)
    # A framework uses the job's threads itself, and its units share one network.
    if any(unit.imports for unit in units):
        outcomes = list(map(runner.attempt, units))
    else:
        with ThreadPoolExecutor(threads) as pool:
            outcomes = list(pool.map(runner.attempt, units))
    if problems := [outcome for outcome in outcomes if isinstance(outcome, str)]:
        raise UserError("\n".join(problems))
    write_json(Path(ticket["receipt"]), {"format": RECEIPT_FORMAT, "ticket": fulfilled, **runner.receipt(units)}, 1)
    print(f"{ticket['job']}: {runner.computed} computed, {len(units) - runner.computed} from the store")


class _Runner:
    def __init__(self, store: Store, threads: int) -> None:
        self._store, self._threads = store, threads
        self._examine = cache(_examine)
        self._done: dict[int, tuple[Record, bool]] = {}

    @property
    def computed(self) -> int:
        return sum(was_computed for _, was_computed in self._done.values())

    def attempt(self, unit: Unit) -> str | None:
        """Give the problem, if any, so that one run reports every bad case."""
        try:
            inputs = {role: self._examine(path)[1] for role, path in unit.inputs.items()}
            request = {"step": unit.step, "inputs": inputs, "settings": unit.settings, **unit.code()}
            record, _ = self._done[id(unit)] = self._store.obtain(request, lambda out: self._compute(unit, out))
            for destination, digest in _destinations(unit, record).items():
                self._store.objects.copy_out(digest, Path(destination))
        except (UserError, OSError) as error:
            return f"{unit.label}: {error}" if unit.label else str(error)
        return None

    def receipt(self, units: list[Unit]) -> dict[str, Any]:
        inputs: dict[str, str] = {}
        outputs: dict[str, str] = {}
        records = []
        for unit in units:
            record, _ = self._done[id(unit)]
            inputs |= {path: record.request["inputs"][role] for role, path in unit.inputs.items()}
            outputs |= _destinations(unit, record)
            records.append({"key": record.key, "generation": record.generation, "outputs": list(unit.outputs.values())})
        return {"inputs": inputs, "outputs": outputs, "records": records}

    def _compute(self, unit: Unit, out: Path) -> dict[str, Any]:
        # A key ignores the order of a mapping, so the step must not see it either.
        inputs = {role: Path(path) for role, path in sorted(unit.inputs.items())}
        settings = json.loads(json.dumps(unit.settings, sort_keys=True))
        facts = import_module(unit.module).run(inputs, settings, out) or {}
        for path in unit.inputs.values():
            if _signatures(path) != self._examine(path)[0]:
                raise UserError(f"{path} changed while it was being read, so nothing was stored. Run the study again.")
        return {"machine": platform.machine(), "cpu": _cpu_name(), "threads": self._threads, **facts}


def _signatures(path: str) -> dict[str, list[int]]:
    return {file: signature(file) for file in source_files(path)}


def _examine(path: str) -> tuple[dict[str, list[int]], str]:
    return _signatures(path), digest_source(path, digest_file)


def _destinations(unit: Unit, record: Record) -> dict[str, str]:
    destinations = {}
    for name, digest in record.outputs.items():
        top, slash, below = name.partition("/")
        destinations[unit.outputs[top] + slash + below] = digest
    return destinations


@cache
def _cpu_name() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    return next(
        (line.partition(":")[2].strip() for line in lines if line.startswith("model name")), platform.processor()
    )
