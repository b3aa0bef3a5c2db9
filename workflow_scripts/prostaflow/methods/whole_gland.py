"""The control that has no network: it calls the whole given gland CG."""

from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Self

from prostaflow.engine.step import Nothing
from prostaflow.engine.tickets import Job
from prostaflow.imaging.tasks import GLAND, ZONES, Task
from prostaflow.steps import whole_gland
from prostaflow.study.method import Method
from prostaflow.study.models import check_keys
from prostaflow.study.runs import RunId
from prostaflow.study.study import Study


class WholeGland(Method):
    recipe_name, is_control = "whole-gland", True

    @classmethod
    def resolve(cls, name: str, given: Mapping[str, object], task: Task, folder: Path) -> Self | None:
        if given.get("recipe") != cls.recipe_name:
            return None
        check_keys(name, given, task, tasks=[ZONES.name], uses=lambda key: False)
        return cls()

    def jobs(self, study: Study, run: RunId, planned: Collection[str]) -> Iterator[Job]:
        units = []
        for case in study.split_of(run).test:
            outputs = {"prediction.nii.gz": study.paths.prediction(run, case.cohort, case.id)}
            units.append(
                whole_gland.STEP.unit(whole_gland.Inputs(study.mask(case, GLAND)), Nothing(), outputs, str(case))
            )
        yield Job(run.job("postprocess"), ["split"], units)

    def describe(self, name: str) -> str:
        return f"The control {name} called the whole gland CG."
