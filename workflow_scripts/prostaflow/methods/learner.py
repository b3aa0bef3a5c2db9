"""What every method that trains shares: preparing its cases, and a training that reads those and nothing else."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

from prostaflow.engine.files import digest_json
from prostaflow.engine.tickets import Exclusion, Job, Unit
from prostaflow.engine.typed import to_json
from prostaflow.imaging.settings import Postprocessing, Preparation
from prostaflow.imaging.tasks import T2, Task
from prostaflow.learning.models import WEIGHTS
from prostaflow.steps import prepare
from prostaflow.study.cohorts import Case
from prostaflow.study.study import Study


class Learnable(Protocol):
    @property
    def task(self) -> Task: ...
    @property
    def channels(self) -> tuple[str, ...]: ...
    @property
    def preparation(self) -> Preparation | None: ...
    @property
    def postprocessing(self) -> Postprocessing: ...


@dataclass(frozen=True)
class Learner[Learned: Learnable](ABC):
    """One network to train."""

    study: Study
    job: str
    folder: str
    model: Learned
    cases: Sequence[Case]
    split_name: str
    seed: list[int]

    @abstractmethod
    def jobs(self, planned: Collection[str]) -> Iterator[Job]:
        """Up to its training."""

    @abstractmethod
    def inference_unit(self, arrays: str, probability: str, label: str) -> Unit: ...

    @property
    def wants_gpu(self) -> bool:
        return True

    @property
    def fitted(self) -> str | None:
        """The file with the spacing that the training cases decide, if they do."""
        return None

    @cached_property
    def arrays(self) -> str:
        """The name of its prepared arrays, which networks share if they prepare scans in the same way."""
        model = self.model
        channels = [] if model.channels == (T2,) else [model.channels]
        return digest_json([model.task.name, to_json(model.preparation), *self._fitted_to(), *channels])[:12]

    def _fitted_to(self) -> list[object]:
        return []

    def model_file(self, name: str) -> str:
        return self.study.paths.model_file(self.folder, name)

    def sources(self, case: Case, gland: str | None, mask: str | None) -> prepare.Inputs:
        channels = self.study.channels(case, self.model.channels)
        return prepare.Inputs(self.study.image(case), gland, self.fitted, mask, channels)

    def prepare_cohorts(self, cases: Sequence[Case], planned: Collection[str]) -> Iterator[Job]:
        """The whole cohorts of these cases, with their references."""
        study, task = self.study, self.model.task
        for cohort in sorted({case.cohort for case in cases}):
            if f"prepare/{self.arrays}/{cohort}" not in planned:
                sources = {
                    case: self.sources(case, study.given_gland(case, task), study.mask(case, task))
                    for case in study.cohorts[cohort].cases
                }
                yield self.prepare_job(self.arrays, cohort, sources, f"convert/{cohort}")

    def prepare_job(self, arrays: str, cohort: str, sources: dict[Case, prepare.Inputs], source_job: str) -> Job:
        settings, units = prepare.Settings(self.model.preparation, self.model.task.learned), []
        for case, inputs in sources.items():
            names = (prepare.ARRAYS, prepare.TARGET) if inputs.mask else (prepare.ARRAYS,)
            outputs = {name: self.study.paths.prepared(arrays, cohort, case.id, name) for name in names}
            units.append(prepare.STEP.unit(inputs, settings, outputs, str(case)))
        needs = [source_job]
        if self.fitted:
            needs.append(f"fit/{self.arrays}")
        if self.model.channels != (T2,):
            needs.append(f"channels/{cohort}")
        return Job(f"prepare/{arrays}/{cohort}", needs, units)

    @cached_property
    def _exclusion(self) -> Exclusion:
        return Exclusion(self.study.paths.kept_out, self.split_name, [case.key for case in self.cases])

    def _prepared(self, cases: Sequence[Case]) -> tuple[list[str], list[str]]:
        """Their arrays, and their targets."""
        arrays, targets = (
            [self.study.paths.prepared(self.arrays, case.cohort, case.id, name) for case in cases]
            for name in (prepare.ARRAYS, prepare.TARGET)
        )
        return arrays, targets

    def _training_outputs(self) -> dict[str, str]:
        paths = self.study.paths
        beside = {"history.csv": paths.history(self.folder), "environment.json": paths.environment(self.folder)}
        return {WEIGHTS: self.model_file(WEIGHTS)} | beside

    def _training_needs(self) -> list[str]:
        return ["split", *sorted({f"prepare/{self.arrays}/{case.cohort}" for case in self.cases})]
