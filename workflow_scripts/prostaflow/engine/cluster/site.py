"""A site's settings, from the profile's `default-resources`, and a job's request in its terms."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from math import ceil, inf
from typing import Self

from prostaflow.engine.cluster.slurm import time_limit_minutes
from prostaflow.errors import UserError

_SETTINGS = ("slurm_partition", "gpu_partition", "gpu_type", "max_runtime")
# Slurm's warning comes up to two minutes before the limit, and a job must have trained by then.
_LEAST_MINUTES = 5
_MINUTES_A_UNIT = {"": 1, "m": 1, "h": 60, "d": 24 * 60}

Request = dict[str, int | str | None]


@dataclass(frozen=True)
class Site:
    partition: str | None = None
    gpu_partition: str | None = None
    gpu_type: str | None = None
    max_minutes: float = inf

    @classmethod
    def from_profile(cls, given: Mapping[str, str]) -> Self:
        filled = {name: value for name, value in given.items() if value not in ("", "None")}
        partition, gpu_partition, gpu_type, max_runtime = map(filled.get, _SETTINGS)
        return cls(partition, gpu_partition, gpu_type, _minutes(max_runtime) if max_runtime else inf)

    @property
    def has_gpus(self) -> bool:
        return self.gpu_type != "none"

    def request(self, megabytes: float, minutes: float, wants_gpu: bool, is_submitted: bool) -> Request:
        """As Snakemake's resources. Slurm is asked for its limits only by a run that submits."""
        takes_gpu = wants_gpu and self.has_gpus
        partition = (self.gpu_partition if takes_gpu else None) or self.partition
        limit = min(self.max_minutes, time_limit_minutes(partition) if is_submitted else inf)
        return {
            "mem_mb": round(megabytes),
            "runtime": ceil(min(minutes, limit)),
            "slurm_partition": partition,
            "gres": ":".join(filter(None, ["gpu", self.gpu_type, "1"])) if takes_gpu else None,
        }


def _minutes(text: str) -> float:
    found = re.fullmatch(r"(\d+) ?([mhd]?)", text)
    if not found or int(found[1]) * _MINUTES_A_UNIT[found[2]] < _LEAST_MINUTES:
        raise UserError(
            f"the profile's max_runtime is {text!r}. Give at least {_LEAST_MINUTES} minutes, as in 240, 4h or 2d."
        )
    return int(found[1]) * _MINUTES_A_UNIT[found[2]]
