"""What a job asks of a cluster. Snakemake asks again once the job's inputs exist, and on every retry."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from prostaflow.imaging.sources import source_files
from prostaflow.store.files import read_json
from prostaflow.study.plan import Plan, Wildcards, is_forced
from prostaflow.study.tickets import Ticket, Unit

_BASE_MB = {"imaging": 1000, "framework": 4000}
# A compressed scan, unpacked and copied in floating point, on each of a job's threads.
_MB_PER_CASE_MB = 100
_MB_PER_TRAINING_MB = 3
_START_UP_MINUTES = 10
# For an older GPU: a fixed cost a step, and a cost for each pixel and squared channel of the first level.
_STEP_S, _PIXEL_CHANNEL_S = 0.02, 1e-10


@dataclass(frozen=True)
class Resources:
    plan: Plan
    site: Mapping[str, str]
    """The profile's `default-resources`."""
    is_scheduler: bool

    def of(self, pattern: str) -> dict[str, Callable[[Wildcards, int], Any]]:
        """Snakemake's resources for the jobs named `pattern`."""

        def asker(name: str) -> Callable[[Wildcards, int], Any]:
            return lambda wildcards, attempt: self._ask(self.plan.job(pattern, wildcards), attempt).get(name)

        names = ("mem_mb", "runtime", "gres", "slurm_partition") if self.is_scheduler else ()
        return {name: asker(name) for name in names}

    def _ask(self, job: Mapping[str, Any], attempt: int) -> dict[str, Any]:
        is_stored = read_json(Path(self.plan.paths.lookup(job["name"]))) and not is_forced(job["name"])
        is_ready = all(os.path.exists(self.plan.paths.receipt(name)) for name in job["needs"])
        megabytes, minutes = _size(job["ticket"]) if is_ready and not is_stored else (0, 0)
        wanted: dict[str, Any] = {
            "mem_mb": round(
                (_BASE_MB["imaging" if job["environment"] == "imaging" else "framework"] + megabytes)
                * (1 + attempt)
                / 2
            ),
            "runtime": round((_START_UP_MINUTES + minutes) * attempt),
            "slurm_partition": self.site.get("slurm_partition"),
        }
        if job["gpu"] and not is_stored:
            wanted["gres"] = ":".join(filter(None, ["gpu", self.site.get("gpu_type"), "1"]))
            wanted["slurm_partition"] = self.site.get("gpu_partition") or wanted["slurm_partition"]
        return wanted


@lru_cache(maxsize=1)
def _size(ticket: str) -> tuple[float, float]:
    """Megabytes and minutes beyond the start-up."""
    units = Ticket.read(Path(ticket)).job.units
    if units[0].step == "train":
        return _training_size(units[0])
    if units[0].step == "report":  # it may read any mask, and reads a few
        return len(units[0].inputs) / 50, len(units[0].inputs) / 2000
    sizes_mb = [_megabytes(path) for unit in units for role, path in unit.inputs.items() if role != "weights"]
    return _MB_PER_CASE_MB * max(sizes_mb, default=0), len(sizes_mb) / 30 + sum(sizes_mb) / 200


def _training_size(unit: Unit) -> tuple[float, float]:
    training, width = unit.settings["training"], unit.settings["network"]["width"]
    data_mb = sum(_megabytes(path) for role, path in unit.inputs.items() if "/" in role)
    # A target has four bytes a pixel, which tells the pixels in a pass and, for a typical scan, in a slice.
    targets_px = [_megabytes(path) * 1e6 / 4 for role, path in unit.inputs.items() if role.startswith("target")]
    slice_px = sum(targets_px) / len(targets_px) / 20
    steps = training["epochs"] * (training["steps_per_epoch"] or 20 * len(targets_px) / training["batch_size"])
    seconds = steps * (_STEP_S + training["batch_size"] * slice_px * width**2 * _PIXEL_CHANNEL_S)
    return _MB_PER_TRAINING_MB * data_mb + width**2 / 2, seconds / 60


def _megabytes(path: str) -> float:
    return sum(os.path.getsize(file) for file in source_files(path)) / 1e6 if os.path.exists(path) else 0
