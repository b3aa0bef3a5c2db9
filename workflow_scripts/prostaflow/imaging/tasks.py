"""What a study asks of its methods: what they are given, and the regions that they must find."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Region:
    name: str
    title: str
    label: int = 0
    """Its number in every mask that the pipeline writes. 0 stands for all of them together."""

    def within(self, mask: np.ndarray) -> np.ndarray:
        return np.asarray(mask == self.label if self.label else mask > 0)


@dataclass(frozen=True)
class Task:
    name: str
    regions: tuple[Region, ...]
    """Those that are scored."""
    description: str
    """For the report's methods."""
    learned: Region | None = None
    """What its one network finds. None where it takes a network for each of its `stages`."""
    is_given_gland: bool = False
    stages: tuple["Task", ...] = ()

    @property
    def zones(self) -> tuple[Region, ...]:
        return tuple(region for region in self.regions if region.label)


WHOLE_GLAND, CG, PZ = Region("gland", "gland"), Region("cg", "CG", 2), Region("pz", "PZ", 1)
_INTO_ZONES = "into central gland (CG) and peripheral zone (PZ)"
GLAND = Task("gland", (WHOLE_GLAND,), "The whole prostate gland was segmented on T2-weighted MRI.", WHOLE_GLAND)
# PZ is what the CG leaves of the given gland.
ZONES = Task("zones", (CG, PZ), f"A given gland mask was divided {_INTO_ZONES} on T2-weighted MRI.", CG, True)
CASCADE = Task(
    "cascade",
    (WHOLE_GLAND, CG, PZ),
    f"One network found the prostate gland on T2-weighted MRI, and a second divided it {_INTO_ZONES}.",
    stages=(GLAND, ZONES),
)
TASKS = {task.name: task for task in (GLAND, ZONES, CASCADE)}
REGIONS = {region.name: region for task in TASKS.values() for region in task.regions}


def region_title(name: str) -> str:
    """`name` may also stand for several, as `all` does in a table."""
    return REGIONS[name].title if name in REGIONS else name
