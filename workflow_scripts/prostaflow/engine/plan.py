"""The plan that the rules follow. A job on a cluster node parses the Snakefile again, and only reads it.

Each job gets a ticket. Its rule takes that as an input, and only a stale job's ticket is newer than its results.
"""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

from prostaflow.engine.files import digest_json, read_json, write_json
from prostaflow.engine.keeping import Keeper
from prostaflow.engine.paths import WorkPaths
from prostaflow.engine.staleness import Results
from prostaflow.engine.tickets import Job, Ticket
from prostaflow.engine.typed import from_json, to_json
from prostaflow.errors import CPU_WARNING

PLAN_VARIABLE = "PROSTAFLOW_PLAN"
Wildcards = Mapping[str, str]


@dataclass(frozen=True)
class PlannedJob:
    name: str
    ticket: str
    needs: list[str]
    environment: str
    wants_gpu: bool
    is_brief: bool
    is_stale: bool
    final_outputs: list[str]
    """Empty unless it is a final job."""


@dataclass(frozen=True)
class Plan:
    study: str
    store: str
    jobs: list[PlannedJob]
    """Each after those that it needs."""

    @classmethod
    def of(cls, jobs: Iterable[Job], results: Results) -> Self:
        planned = []
        for job in jobs:
            ticket = Ticket.issue(job, results.paths, results.store_path)
            path = results.paths.planning(f"tickets/{ticket.digest}.json")
            is_stale = bool(results.why_stale(job.name, ticket.digest))
            if is_stale or not ticket.is_at(Path(path)):
                ticket.write(Path(path))
            if not is_stale:
                os.utime(path, (1, 1))  # older than any result, so that it starts nothing
            outputs = [path for unit in job.units for path in unit.outputs.values()] if job.is_final else []
            planned.append(
                PlannedJob(job.name, path, job.needs, job.environment, job.wants_gpu, job.is_brief, is_stale, outputs)
            )
        results.remember()
        return cls(results.paths.study, results.store_path, planned)

    @classmethod
    def read_published(cls) -> Self:
        return from_json(cls, read_json(Path(os.environ[PLAN_VARIABLE])))

    def publish(self) -> None:
        """Jobs follow this plan even if the study file is edited while they wait."""
        stored = to_json(self)
        os.environ[PLAN_VARIABLE] = self.paths.planning(f"plans/{digest_json(stored)}.json")
        write_json(Path(os.environ[PLAN_VARIABLE]), stored)

    @property
    def paths(self) -> WorkPaths:
        return WorkPaths(self.study)

    @cached_property
    def by_name(self) -> dict[str, PlannedJob]:
        return {job.name: job for job in self.jobs}

    def job(self, pattern: str, wildcards: Wildcards) -> PlannedJob:
        """`pattern` is a job's name with wildcards, here and below."""
        name = pattern.format(**dict(wildcards.items()))
        if name not in self.by_name:
            sys.exit(f"Error: the study `{self.study}` has no {name}. Check the target's model, setup and fold.")
        return self.by_name[name]

    def ticket(self, pattern: str) -> Callable[[Wildcards], str]:
        return lambda wildcards: self.job(pattern, wildcards).ticket

    def needs(self, pattern: str) -> Callable[[Wildcards], Iterable[str]]:
        return lambda wildcards: list(map(self.paths.receipt, self.job(pattern, wildcards).needs))

    def environment(self, pattern: str) -> Callable[[Wildcards], str]:
        return lambda wildcards: f"../envs/{self.job(pattern, wildcards).environment}.yaml"

    def threads(self, pattern: str, most: int) -> Callable[[Wildcards], int]:
        return lambda wildcards: 1 if self.job(pattern, wildcards).is_brief else most

    def outputs(self, final_job: str) -> list[str]:
        return self.by_name[final_job].final_outputs if final_job in self.by_name else []

    def final_receipts(self) -> list[str]:
        return [self.paths.receipt(job.name) for job in self.jobs if job.final_outputs]

    def start(self, forced: list[str]) -> None:
        """Note which jobs must go past the store. Withdraw outdated final results, and those of jobs that are gone."""
        write_json(_forced_path(), forced)
        outdated = set(forced)
        for job in self.jobs:
            if job.is_stale or outdated.intersection(job.needs):
                outdated.add(job.name)
        kept = [job.name for job in self.jobs if not (job.final_outputs and job.name in outdated)]
        Keeper(self.paths, self.store).withdraw_all_but(kept)

    def repeat_messages(self) -> None:
        """Snakemake's output has buried them, or a cluster node printed them."""
        started, attempts = _forced_path().stat().st_mtime, dict(self._last_attempts())
        lines = (line for printed in attempts.values() for line in printed.splitlines())
        messages = list(dict.fromkeys(line for line in lines if line.startswith(CPU_WARNING)))
        for folder in sorted(Path(self.paths.set_aside).glob("*")):
            if folder.stat().st_mtime >= started:
                messages.append(f"Files that stood in the way of results were set aside in {folder}")
        for job, printed in attempts.items():
            if error := printed.partition("\nError: ")[2]:
                messages.append(f"\n{job} failed: {error}")
        for message in messages:
            print(message, file=sys.stderr)

    def _last_attempts(self) -> Iterator[tuple[str, str]]:
        """What each job of this run printed."""
        started = _forced_path().stat().st_mtime
        for job in self.by_name:
            log = Path(self.paths.log(job))
            if log.exists() and log.stat().st_mtime >= started:
                yield job, log.read_text(errors="replace").rpartition(f"{job}: started")[2]


def is_forced(job: str) -> bool:
    return PLAN_VARIABLE in os.environ and job in (read_json(_forced_path()) or [])


def _forced_path() -> Path:
    return Path(os.environ[PLAN_VARIABLE]).with_suffix(".forced.json")
