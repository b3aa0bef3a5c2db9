"""What a job asks for. Snakemake asks again once the job's inputs exist, and on every retry."""

import json
import os
from collections import Counter
from collections.abc import Callable, Mapping
from functools import lru_cache
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from prostaflow.cluster.costs import measured_steps, step_seconds
from prostaflow.cluster.endings import Ending
from prostaflow.cluster.gpus import local_slots
from prostaflow.cluster.site import Request, Site
from prostaflow.imaging.sources import source_files
from prostaflow.learning.settings import crop_side
from prostaflow.study.lookups import Lookup, checkpoint_mark
from prostaflow.study.paths import ResultPaths
from prostaflow.study.plan import Plan, Wildcards, is_forced
from prostaflow.study.tickets import Ticket, Unit

GPU_JOBS = "gpu_jobs"
_NAMES = ("mem_mb", "runtime", "gres", "slurm_partition", GPU_JOBS)
_BASE_MB = {"imaging": 1000, "framework": 4000}
# A compressed scan, unpacked and copied in floating point, on each of a job's threads.
_MB_PER_CASE_MB = 100
_MB_PER_TRAINING_MB = 3
_START_UP_MINUTES = 10
_SAMPLED_CASES = 20


class Resources:
    def __init__(self, plan: Plan, site: Site, is_submitted: Callable[[], bool]) -> None:
        """Whether jobs go to a cluster is not yet known while the Snakefile is read."""
        self._plan, self._site, self._is_submitted = plan, site, is_submitted
        self._continuations: Counter[str] = Counter()
        self._marks: dict[str, str | None] = {}
        self._size = lru_cache(maxsize=1)(_size)  # Snakemake asks for each resource in turn

    def of(self, pattern: str) -> dict[str, Callable[[Wildcards, int], Any]]:
        """Snakemake's resources for the jobs named `pattern`."""

        def asker(name: str) -> Callable[[Wildcards, int], Any]:
            return lambda wildcards, attempt: self._ask(self._plan.job(pattern, wildcards), attempt).get(name)

        return {name: asker(name) for name in _NAMES}

    def is_hopeless(self, job: str) -> bool:
        return Lookup.read(self._plan.paths, job).is_hopeless

    def continues(self, job: str, ending: Ending) -> bool:
        """Whether a training that has just ended got further, and so goes on without using up a retry."""
        lookup = Lookup.read(self._plan.paths, job)
        before, self._marks[job] = self._marks.get(job, lookup.mark), checkpoint_mark(lookup.checkpoint)
        if self._marks[job] in (before, None) or ending.wants_a_counted_retry:
            return False
        if ending.state in ("TIMEOUT", "FAILED"):  # the warning of the time limit ends a job as failed
            self._continuations[job] += 1
        return True

    def _ask(self, job: Mapping[str, Any], attempt: int) -> Request:
        name, paths = job["name"], self._plan.paths
        is_stored = job["environment"] != "imaging" and Lookup.read(paths, name).is_stored and not is_forced(name)
        is_ready = all(os.path.exists(paths.receipt(need)) for need in job["needs"])
        wants_gpu = job["gpu"] and not is_stored
        megabytes, minutes = 0.0, 0.0
        if is_ready and not is_stored:
            megabytes, minutes = self._size(job["ticket"], paths, wants_gpu and self._site.has_gpus)
        megabytes += _BASE_MB["imaging" if job["environment"] == "imaging" else "framework"]
        minutes = (_START_UP_MINUTES + minutes) * (attempt + self._continuations[name])
        request = self._site.request(megabytes * (1 + attempt) / 2, minutes, wants_gpu, self._is_submitted())
        takes_local_gpu = wants_gpu and not self._is_submitted() and local_slots()
        return request | {GPU_JOBS: 1 if takes_local_gpu else None}


def _size(ticket: str, paths: ResultPaths, on_gpu: bool) -> tuple[float, float]:
    """Megabytes and minutes beyond the start-up."""
    units = Ticket.read(Path(ticket)).job.units
    if units[0].step == "train":
        data_mb = sum(_megabytes(path) for role, path in units[0].inputs.items() if "/" in role)
        megabytes = _MB_PER_TRAINING_MB * data_mb + units[0].settings["network"]["width"] ** 2 / 2
        return megabytes, _training_minutes(units[0], paths, on_gpu)
    if units[0].step == "report":  # it may read any mask, and reads a few
        return len(units[0].inputs) / 50, len(units[0].inputs) / 2000
    sizes_mb = [_megabytes(path) for unit in units for role, path in unit.inputs.items() if role != "weights"]
    return _MB_PER_CASE_MB * max(sizes_mb, default=0), len(sizes_mb) / 30 + sum(sizes_mb) / 200


def _training_minutes(unit: Unit, paths: ResultPaths, on_gpu: bool) -> float:
    settings, training = unit.settings, unit.settings["training"]
    targets = [path for role, path in unit.inputs.items() if role.startswith("target/")]
    try:
        shapes = [np.load(path, mmap_mode="r").shape for path in targets[:_SAMPLED_CASES]]
        side_px = settings["window_px"]
        if side_px and "fitted" in unit.inputs:
            side_px = json.loads(Path(unit.inputs["fitted"]).read_bytes())["size"]
    except (OSError, ValueError, KeyError, EOFError):  # they will be made again, and Snakemake then asks again
        return 0
    side_px = side_px or crop_side(shapes[0][1], settings["augmentation"]["crop"], settings["network"]["depth"])
    slices = fmean(shape[0] for shape in shapes) * len(targets)
    steps = training["epochs"] * (training["steps_per_epoch"] or slices / training["batch_size"])
    return float(steps * step_seconds(settings, side_px, on_gpu, measured_steps(paths, on_gpu)) / 60)


def _megabytes(path: str) -> float:
    return sum(os.path.getsize(file) for file in source_files(path)) / 1e6 if os.path.exists(path) else 0
