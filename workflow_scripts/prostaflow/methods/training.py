"""The jobs that make one network in prostaflow's own loop: fit, prepare, train."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from prostaflow.engine.step import Machine
from prostaflow.engine.tickets import Job, Unit
from prostaflow.imaging.tasks import GLAND
from prostaflow.learning.costs import step_seconds
from prostaflow.learning.models import (
    CODE,
    DESCRIPTION,
    GLAND_CODE,
    GLAND_WEIGHTS,
    WEIGHTS,
    InferenceSettings,
    Model,
    TrainingSettings,
)
from prostaflow.methods.learner import Learner
from prostaflow.report.roles import PRETRAINING
from prostaflow.steps import describe_model, fit, infer, train
from prostaflow.study.cohorts import Case
from prostaflow.study.runs import RunId
from prostaflow.study.study import Study

_BRIEF_S, _USUAL_SLICES = 30, 20
# A small region is recognised by the anatomy around it.
_LEAST_WINDOW_MM = 80


@dataclass(frozen=True)
class NetworkLearner(Learner[Model]):
    pretrained: "NetworkLearner | None" = None
    gland_stage: "NetworkLearner | None" = None
    validation: Sequence[Case] = ()

    @classmethod
    def of_run(cls, study: Study, run: RunId, model: Model, gland_stage: "NetworkLearner | None" = None) -> Self:
        split, pretrained = study.split_of(run), None
        if model.pretraining.pretrain:
            job, folder = f"pretrain/{run.model}", study.paths.pretrained(run.model)
            cases, seed = study.pretraining[run.model], [study.settings.seed, 0, 1]
            pretrained = cls(study, job, folder, model.for_pretraining(), cases, PRETRAINING, seed)
        cases, validation = (
            [case for case in side if model.task in (GLAND, study.cohorts[case.cohort].task)]
            for side in (split.train, split.validation)
        )
        folder, seed = study.paths.run(run), study.seed_of(run)
        return cls(study, run.job("train"), folder, model, cases, split.name, seed, pretrained, gland_stage, validation)

    @property
    def wants_gpu(self) -> bool:
        return not self.model.recipe.is_control

    @property
    def fitted(self) -> str | None:
        return self.study.paths.fitted(self.arrays) if self.model.preparation.fit_to_cohort else None

    def _fitted_to(self) -> list[object]:
        if not self.model.preparation.fit_to_cohort:
            return []
        return [self.split_name, [case.key for case in self.cases], self.model.network.depth]

    def jobs(self, planned: Collection[str]) -> Iterator[Job]:
        if self.pretrained and self.pretrained.job not in planned:
            yield from self.pretrained.jobs(planned)
        if self.fitted and f"fit/{self.arrays}" not in planned:
            yield self._fit(self.fitted)
        yield from self.prepare_cohorts(self.cases, planned)
        yield self._train()

    def inference_unit(self, arrays: str, probability: str, label: str) -> Unit:
        inputs = infer.Inputs(self.model_file(WEIGHTS), arrays)
        return infer.STEP.unit(inputs, self._inference, {"probability.npy": probability}, label)

    @cached_property
    def _inference(self) -> InferenceSettings:
        return self.model.inference_settings()

    def _fit(self, fitted: str) -> Job:
        model, inputs = self.model, fit.Inputs([self.study.converted(case, "case.json") for case in self.cases])
        least_mm = _LEAST_WINDOW_MM if model.task.own_regions else 0
        settings = fit.Settings(model.preparation.size, model.network.depth, least_mm)
        unit = fit.STEP.unit(inputs, settings, {"fitted.json": fitted}, exclusion=self._exclusion)
        return Job(f"fit/{self.arrays}", ["split"], [unit])

    def _train(self) -> Job:
        first_weights = self.pretrained.model_file(WEIGHTS) if self.pretrained else self.model.first_weights
        inputs = train.Inputs(*self._prepared(self.cases), self.fitted, first_weights, *self._prepared(self.validation))
        validating = {
            role: [case.key for case in self.validation] for role in ("validation inputs", "validation target")
        }
        exclusion = replace(self._exclusion, other_cases=validating) if self.validation else self._exclusion
        settings = self.model.training_settings(self.seed)
        training = train.STEP.unit(inputs, settings, self._training_outputs(), self.job, exclusion)
        needs = self._training_needs() + [earlier.job for earlier in (self.pretrained, self.gland_stage) if earlier]
        return Job(self.job, needs, [training, self._describe()], self.wants_gpu, is_brief=self._is_brief(settings))

    def _is_brief(self, settings: TrainingSettings) -> bool:
        """By its settings alone: the thread count decides the last bits, so a rerun must get the same."""
        training, step_s = settings.training, step_seconds(settings, self.model.training_side, Machine(False, {}))
        return training.steps(slices=_USUAL_SLICES * len(self.cases)) * step_s < _BRIEF_S

    def _describe(self) -> Unit:
        """A unit of its own, so that a post-processing setting changes it and trains nothing."""
        inputs, names = describe_model.Inputs(self.fitted), [DESCRIPTION]
        if self.model.own_code:
            names.append(CODE)
        if first := self.gland_stage:
            own_files = first.model.own_code.files if first.model.own_code else {}
            code = {name: first.model_file(f"{CODE}/{name}") for name in own_files}
            inputs = describe_model.Inputs(self.fitted, first.model_file(DESCRIPTION), first.model_file(WEIGHTS), code)
            names += [GLAND_WEIGHTS, GLAND_CODE] if code else [GLAND_WEIGHTS]
        outputs = {name: self.model_file(name) for name in names}
        return describe_model.STEP.unit(inputs, self.model.description(self.seed), outputs, self.job)
