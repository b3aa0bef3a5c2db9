"""Runs a job's units through the store. A step's module is imported only if something has to be computed."""

import json
import os
import platform
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from prostaflow.errors import UserError
from prostaflow.imaging.sources import source_files
from prostaflow.store.digest_cache import signature
from prostaflow.store.files import digest_file, digest_json, read_json, write_json
from prostaflow.store.records import Record
from prostaflow.store.store import Store
from prostaflow.study.plan import is_forced
from prostaflow.study.receipts import Entry, Receipt
from prostaflow.study.tickets import Ticket, Unit, digest_parts, joined_digest


@dataclass(frozen=True)
class _Done:
    entry: Entry
    record: Record
    was_computed: bool


def look_up(ticket: Ticket) -> None:
    """Note whether the store has all of a job's results, in which case the job needs no GPU."""
    write_json(Path(ticket.paths.lookup(ticket.job.name)), _Runner(ticket, threads=1).is_stored())


def run_ticket(ticket: Ticket, threads: int) -> None:
    job, runner = ticket.job, _Runner(ticket, threads)
    # If the code was edited since the plan was made, the receipt must not vouch for the plan's code.
    fulfilled = ticket.digest if job.digest_sources() == ticket.sources else None
    print(f"{job.name}: started", flush=True)
    runner.require_what_was_looked_up()
    outcomes = runner.attempt_all()
    labels = (unit.label or job.name for unit in job.units)
    if problems := [f"{label}: {why}" for label, why in zip(labels, outcomes, strict=True) if isinstance(why, str)]:
        if job.wants_gpu:
            with suppress(OSError, UserError):
                look_up(ticket)  # a retry needs no GPU to report a failure that the store remembers
        raise UserError("\n".join(problems))
    done = [outcome for outcome in outcomes if isinstance(outcome, _Done)]
    read = [path for each in done for path in each.entry.inputs.values()]
    read += [unit.sieve["file"] for unit in job.units if unit.sieve]
    files = {path: runner.examine(path)[1] for path in read}
    files |= {path: [each.record.outputs[name]] for each in done for name, path in each.entry.outputs.items()}
    receipt = Receipt(job.name, fulfilled, job.needs, job.declared, ticket.store, files, [each.entry for each in done])
    receipt.write(Path(ticket.paths.receipt(job.name)))
    computed = sum(each.was_computed for each in done)
    print(f"{job.name}: {computed} computed, {len(done) - computed} from the store{runner.compare_with_earlier(done)}")


def try_units(ticket: Ticket, threads: int) -> list[str | None]:
    """Run a job outside the workflow, with no receipt, and give each unit's problem."""
    return [outcome if isinstance(outcome, str) else None for outcome in _Runner(ticket, threads).attempt_all()]


class _Runner:
    def __init__(self, ticket: Ticket, threads: int) -> None:
        self._ticket, self._threads = ticket, threads
        self._store, self._forced = Store(Path(ticket.store)), is_forced(ticket.job.name)
        self.examine = cache(_examine)

    def is_stored(self) -> bool:
        return all(
            self._store.has_answer(digest_json(self._request(unit.sifted())))
            for unit in self._ticket.job.units
            if unit.imports
        )

    def require_what_was_looked_up(self) -> None:
        """A cluster job that asked for no GPU, as its result was stored, must not compute it on a CPU after all."""
        lookup = Path(self._ticket.paths.lookup(self._ticket.job.name))
        relies_on_store = "SLURM_JOB_ID" in os.environ and self._ticket.job.wants_gpu and read_json(lookup)
        if relies_on_store and not self._forced and not self.is_stored():
            write_json(lookup, False)
            raise UserError("the store lost this job's result after it was submitted. The next attempt asks for a GPU.")

    def attempt_all(self) -> list[_Done | str]:
        """Give a problem as text, so that one run reports every bad case."""
        job = self._ticket.job
        # A framework uses the job's threads itself, and its units share one network.
        if job.environment != "imaging":
            return list(map(self._attempt, job.units))
        with ThreadPoolExecutor(self._threads) as pool:
            return list(pool.map(self._attempt, job.units))

    def _attempt(self, unit: Unit) -> _Done | str:
        try:
            unit = unit.sifted()
            request = self._request(unit)
            checkpoint = self._store.checkpoint_path(digest_json(request))
            record, was_computed = self._store.obtain(
                request, lambda out: self._compute(unit, out, checkpoint), self._forced
            )
            destinations = {name: _destination(unit, name) for name in record.outputs}
            for name, destination in destinations.items():
                self._store.objects.copy_out(record.outputs[name], Path(destination))
        except (UserError, OSError) as error:
            return str(error)
        return _Done(Entry(record.key, record.generation, unit.inputs, destinations), record, was_computed)

    def compare_with_earlier(self, done: list[_Done]) -> str:
        """Whether what was computed again came out the same."""
        differing, any_earlier = [], False
        for each in done:
            if each.was_computed and (earlier := self._store.records.read(each.record.key, each.record.generation - 1)):
                any_earlier = True
                outputs = each.entry.outputs.items()
                differing += [path for name, path in outputs if earlier.outputs.get(name) != each.record.outputs[name]]
        if differing:
            return f"; different bytes than before in {', '.join(differing)}"
        return "; the same bytes as before" if any_earlier else ""

    def _request(self, unit: Unit) -> dict[str, Any]:
        return unit.request(lambda path: joined_digest(self.examine(path)[1]))

    def _compute(self, unit: Unit, out: Path, checkpoint: Path) -> dict[str, Any]:
        # A key ignores the order of a mapping, so the step must not see it either.
        inputs = {role: Path(path) for role, path in sorted(unit.inputs.items())}
        settings = json.loads(json.dumps(unit.settings, sort_keys=True))
        resuming = {"checkpoint": checkpoint} if unit.step == "train" else {}
        facts = import_module(unit.modules[0]).run(inputs, settings, out, **resuming) or {}
        for path in unit.inputs.values():
            if _signatures(path) != self.examine(path)[0]:
                checkpoint.unlink(missing_ok=True)
                raise UserError(f"{path} changed while it was being read, so nothing was stored. Run the study again.")
        return {"machine": platform.machine(), "cpu": _cpu_name(), "threads": self._threads, **facts}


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
