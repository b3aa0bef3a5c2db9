"""A run's name: one model on one fold of one setup, in one repeat."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self


@dataclass(frozen=True)
class RunId:
    model: str
    setup: str
    fold: int | str
    """Text only as a rule's wildcard."""
    stage: str = ""
    """An earlier network's task, such as a cascade's `gland`. It has a folder of its own, and no scores."""
    repeat: int = 0

    @classmethod
    def of_job(cls, job: str) -> Self | None:
        """None for a job that is not one run's."""
        _, *parts = job.split("/")
        if len(parts) != 3:
            return None
        model, repeat, stage = re.split(r"^([^@]*)(?:@repeat(\d+))?@?", parts[0])[1:]
        return cls(model, parts[1], int(parts[2].removeprefix("fold")), stage, int(repeat or 0))

    @property
    def model_name(self) -> str:
        """As its folder has it: compact, compact@gland, compact@repeat1 or compact@repeat1@gland."""
        return "@".join(filter(None, [self.model, f"repeat{self.repeat}" if self.repeat else "", self.stage]))

    @property
    def split_name(self) -> str:
        return split_name(self.setup, self.fold)

    @cached_property
    def name(self) -> str:
        return f"{self.model_name}/{self.split_name}"

    def job(self, rule: str) -> str:
        return f"{rule}/{self.name}"

    def at_stage(self, stage: str) -> Self:
        return replace(self, stage=stage)

    @property
    def whole(self) -> Self:
        """The run that it is a stage of, or itself."""
        return self.at_stage("")


def split_name(setup: str, fold: int | str) -> str:
    return f"{setup}/fold{fold}"
