"""What a job asks for. Snakemake asks again once the job's inputs exist, and on every retry."""

import os
from collections import Counter
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

from prostaflow.engine.cluster.endings import Ending
from prostaflow.engine.cluster.gpus import local_slots
from prostaflow.engine.cluster.site import Request, Site
from prostaflow.engine.files import read_json
from prostaflow.engine.lookups import Lookup, checkpoint_mark
from prostaflow.engine.plan import Plan, PlannedJob, is_forced
from prostaflow.engine.step import Machine, Size, step_of
from prostaflow.engine.tickets import PLAIN_ENVIRONMENT, Ticket

GPU_JOBS = "gpu_jobs"
_PLAIN_MB, _FRAMEWORK_MB, _START_UP_MINUTES = 1000, 4000, 10
# The seconds that a job takes whose inputs are not there yet, as in a dry run.
Guess = Callable[[str, Machine], float]


class Resources:
    def __init__(
        self, plan: Plan, site: Site, is_submitted: Callable[[], bool], guess: Guess = lambda job, machine: 0
    ) -> None:
        """Whether jobs go to a cluster is not yet known while the Snakefile is read."""
        self._guess = guess
        self._paths, self._site, self._is_submitted = plan.paths, site, is_submitted
        self._continuations: Counter[str] = Counter()
        self._marks: dict[str, str | None] = {}
        self._size = lru_cache(maxsize=1)(self._measure)  # Snakemake asks for each resource in turn

    def request(self, job: PlannedJob, attempt: int) -> Request:
        is_plain = job.environment == PLAIN_ENVIRONMENT
        is_stored = not is_plain and Lookup.read(self._paths, job.name).is_stored and not is_forced(job.name)
        is_ready = all(os.path.exists(self._paths.receipt(need)) for need in job.needs)
        wants_gpu = job.wants_gpu and not is_stored
        has_gpu = wants_gpu and self._site.has_gpus
        if is_stored:
            size = Size(0, 0)
        elif is_ready:
            size = self._size(job.ticket, has_gpu)
        else:
            size = Size(0, self._guess(job.name, self.machine(has_gpu)) / 60)
        megabytes = (size.megabytes + (_PLAIN_MB if is_plain else _FRAMEWORK_MB)) * (1 + attempt) / 2
        minutes = (size.minutes + _START_UP_MINUTES) * (attempt + self._continuations[job.name])
        takes_local_gpu = wants_gpu and not self._is_submitted() and local_slots()
        return self._site.request(megabytes, minutes, wants_gpu, self._is_submitted()) | {
            GPU_JOBS: 1 if takes_local_gpu else None
        }

    def continues(self, job: str, ending: Ending) -> bool:
        """Whether a training that has just ended got further, and so goes on without using up a retry."""
        lookup = Lookup.read(self._paths, job)
        before, self._marks[job] = self._marks.get(job, lookup.mark), checkpoint_mark(lookup.checkpoint)
        if self._marks[job] in (before, None) or ending.wants_a_counted_retry:
            return False
        if ending.state in ("TIMEOUT", "FAILED"):  # the warning of the time limit ends a job as failed
            self._continuations[job] += 1
        return True

    def machine(self, has_gpu: bool) -> Machine:
        return Machine(has_gpu, read_json(Path(self._paths.measured(has_gpu))) or {})

    def _measure(self, ticket: str, has_gpu: bool) -> Size:
        machine = self.machine(has_gpu)
        try:
            sizes = [step_of(unit).size_of(unit, machine) for unit in Ticket.read(Path(ticket)).job.units]
        except (
            OSError,
            ValueError,
            KeyError,
            EOFError,
        ):  # its inputs will be made again, and Snakemake then asks again
            return Size(0, 0)
        return Size(max(size.megabytes for size in sizes), sum(size.minutes for size in sizes))
