"""What a study asks of its methods: what they are given, and the regions that they must find."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

OWN_REGIONS = "regions"
T2 = "t2"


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
    learned: tuple[Region, ...] = ()
    """Its one network has an output for each. Empty where it takes a network for each of its `stages`."""
    is_given_gland: bool = False
    stages: tuple["Task", ...] = ()

    @property
    def own_regions(self) -> tuple[str, ...]:
        """Those that a user has named."""
        return tuple(region.name for region in self.regions) if self.name == OWN_REGIONS else ()

    @property
    def zones(self) -> tuple[Region, ...]:
        """CG and PZ, where they partition the gland."""
        return () if self.own_regions else tuple(region for region in self.regions if region.label)

    @property
    def segments(self) -> tuple[Region, ...]:
        """What each number of its masks stands for, in their order."""
        return tuple(sorted(self.zones or self.regions, key=lambda region: region.label))


WHOLE_GLAND, CG, PZ = Region("gland", "gland"), Region("cg", "CG", 2), Region("pz", "PZ", 1)
_INTO_ZONES = "into central gland (CG) and peripheral zone (PZ)"
GLAND = Task("gland", (WHOLE_GLAND,), "The whole prostate gland was segmented on MRI.", (WHOLE_GLAND,))
# PZ is what the CG leaves of the given gland.
ZONES = Task("zones", (CG, PZ), f"A given gland mask was divided {_INTO_ZONES} on MRI.", (CG,), True)
CASCADE = Task(
    "cascade",
    (WHOLE_GLAND, CG, PZ),
    f"The prostate gland was segmented on MRI and divided {_INTO_ZONES}, with no mask given.",
    stages=(GLAND, ZONES),
)
TASKS = {task.name: task for task in (GLAND, ZONES, CASCADE)}
REGIONS = {region.name: region for task in TASKS.values() for region in task.regions}


def task_named(name: str, regions: Sequence[str] = ()) -> Task:
    """Only the task `regions` takes any."""
    if name != OWN_REGIONS:
        return TASKS[name]
    own = tuple(Region(each, region_title(each), label) for label, each in enumerate(regions, 1))
    return Task(name, own, f"These regions were segmented on MRI: {', '.join(each.title for each in own)}.", own)


def region_title(name: str) -> str:
    """`name` may also be a user's own, or stand for several, as `all` does in a table."""
    return REGIONS[name].title if name in REGIONS else name
