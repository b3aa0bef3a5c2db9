"""Runs a job's units, and writes its receipt."""

import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from prostaflow.engine.claims import Claim
from prostaflow.engine.cluster.gpus import CLUSTER_GPUS, take_gpu
from prostaflow.engine.keeping import Keeper
from prostaflow.engine.lookups import Lookup, checkpoint_mark
from prostaflow.engine.plan import is_forced
from prostaflow.engine.receipts import Receipt
from prostaflow.engine.store import Store
from prostaflow.engine.tickets import PLAIN_ENVIRONMENT, Ticket
from prostaflow.engine.units import Done, UnitRunner
from prostaflow.engine.workers import spread
from prostaflow.errors import UnusableGpuError, UserError


def look_up(ticket: Ticket) -> None:
    """Note whether the store has all of a job's results, in which case the job needs no GPU."""
    checkpoint = str(_runner(ticket).checkpoint_path(ticket.job.units[0]))
    Lookup(_is_stored(ticket), checkpoint, checkpoint_mark(checkpoint)).write(ticket.paths, ticket.job.name)


def run_ticket(ticket: Ticket, threads: int) -> None:
    with Claim(Path(ticket.store), ticket.paths) as claim:
        _run_claiming(ticket, threads, claim)


def _run_claiming(ticket: Ticket, threads: int, claim: Claim) -> None:
    job = ticket.job
    # If the code was edited since the plan was made, the receipt must not vouch for the plan's code.
    fulfilled = ticket.digest if job.digest_sources() == ticket.sources else None
    print(f"{job.name}: started", flush=True)
    _require_what_was_looked_up(ticket)
    try:
        outcomes = _attempt_all(ticket, threads, claim)
    except UnusableGpuError:
        _note(ticket, is_hopeless=True)
        raise
    labels = (unit.label or job.name for unit in job.units)
    if problems := [f"{label}: {why}" for label, why in zip(labels, outcomes, strict=True) if isinstance(why, str)]:
        if job.wants_gpu:
            with suppress(OSError, UserError):
                _note(ticket, is_stored=_is_stored(ticket))  # a retry needs no GPU to report a remembered failure
        raise UserError("\n".join(problems))
    done = [outcome for outcome in outcomes if isinstance(outcome, Done)]
    files = _files_read(done)
    files |= {path: [each.record.outputs[name]] for each in done for name, path in each.entry.outputs.items()}
    receipt = Receipt(job.name, fulfilled, job.needs, job.declared, ticket.store, files, [each.entry for each in done])
    receipt.write(Path(ticket.paths.receipt(job.name)))
    computed, comparison = sum(each.was_computed for each in done), _compare_with_earlier(ticket, done)
    print(f"{job.name}: {computed} computed, {len(done) - computed} from the store{comparison}")


def try_units(ticket: Ticket, threads: int) -> list[str | None]:
    """Run a job outside the workflow, with no receipt, and give each unit's problem."""
    with Claim(Path(ticket.store), ticket.paths) as claim:
        return [outcome if isinstance(outcome, str) else None for outcome in _attempt_all(ticket, threads, claim)]


def _runner(ticket: Ticket, threads: int = 1, claim: Claim | None = None) -> UnitRunner:
    return UnitRunner(
        Store(Path(ticket.store), claim), Keeper(ticket.paths, ticket.store), threads, is_forced(ticket.job.name)
    )


def _attempt_all(ticket: Ticket, threads: int, claim: Claim) -> list[Done | str]:
    attempt, job = _runner(ticket, threads, claim).attempt, ticket.job
    if job.environment == PLAIN_ENVIRONMENT:
        return spread(attempt, job.units, threads)
    if not Lookup.read(ticket.paths, job.name).is_stored or is_forced(job.name) or not _is_stored(ticket):
        take_gpu(job.wants_gpu)
    # A framework uses the job's threads itself, and its units share one network.
    return list(map(attempt, job.units))


def _is_stored(ticket: Ticket) -> bool:
    return all(map(_runner(ticket).has_answer, (unit for unit in ticket.job.units if unit.imports)))


def _require_what_was_looked_up(ticket: Ticket) -> None:
    """A cluster job that asked for no GPU, as its result was stored, must not compute it on a CPU after all."""
    job = ticket.job
    relies_on_store = CLUSTER_GPUS in os.environ and job.wants_gpu and Lookup.read(ticket.paths, job.name).is_stored
    if relies_on_store and not is_forced(job.name) and not _is_stored(ticket):
        _note(ticket, is_stored=False)
        raise UserError("the store lost this job's result after it was submitted. The next attempt asks for a GPU.")


def _note(ticket: Ticket, **changes: Any) -> None:
    """Tell the scheduler."""
    replace(Lookup.read(ticket.paths, ticket.job.name), **changes).write(ticket.paths, ticket.job.name)


def _files_read(done: list[Done]) -> dict[str, list[str]]:
    files: dict[str, list[str]] = {}
    for path, digests in (item for each in done for item in each.read.items()):
        if files.setdefault(path, digests) != digests:  # each worker looks for itself
            raise UserError(f"{path} changed while it was being read. Run the study again.")
    return files


def _compare_with_earlier(ticket: Ticket, done: list[Done]) -> str:
    """Whether what was computed again came out the same."""
    records, differing, any_earlier = Store(Path(ticket.store)).records, [], False
    for each in done:
        if each.was_computed and (earlier := records.read(each.record.key, each.record.generation - 1)):
            any_earlier = True
            outputs = each.entry.outputs.items()
            differing += [path for name, path in outputs if earlier.outputs.get(name) != each.record.outputs[name]]
    if differing:
        return f"; different bytes than before in {', '.join(differing)}"
    return "; the same bytes as before" if any_earlier else ""
