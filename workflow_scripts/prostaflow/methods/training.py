"""The jobs that make one network: fit, prepare, train. They read its training cases and nothing else."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from prostaflow.engine.files import digest_json
from prostaflow.engine.tickets import Exclusion, Job, Unit
from prostaflow.engine.typed import to_json
from prostaflow.imaging.tasks import GLAND
from prostaflow.learning.models import DESCRIPTION, GLAND_WEIGHTS, WEIGHTS, Model
from prostaflow.report.roles import PRETRAINING
from prostaflow.steps import describe_model, fit, prepare, train
from prostaflow.study.cohorts import Case
from prostaflow.study.runs import RunId
from prostaflow.study.study import Study


@dataclass(frozen=True)
class Learner:
    """One network to train."""

    study: Study
    job: str
    folder: str
    model: Model
    cases: Sequence[Case]
    split_name: str
    seed: list[int]
    pretrained: "Learner | None" = None
    gland_stage: "Learner | None" = None

    @classmethod
    def of_run(cls, study: Study, run: RunId, model: Model, gland_stage: "Learner | None" = None) -> Self:
        split, seed, pretrained = study.split_of(run), study.settings.seed, None
        if model.pretraining.pretrain:
            job, folder, cases = (
                f"pretrain/{run.model}",
                study.paths.pretrained(run.model),
                study.pretraining[run.model],
            )
            pretrained = cls(study, job, folder, model.for_pretraining(), cases, PRETRAINING, [seed, 0, 1])
        cases = [case for case in split.train if model.task in (GLAND, study.cohorts[case.cohort].task)]
        folder = study.paths.run(run)
        return cls(
            study, run.job("train"), folder, model, cases, split.name, [seed, split.fold], pretrained, gland_stage
        )

    @cached_property
    def arrays(self) -> str:
        """The name of its prepared arrays, which networks share if they prepare scans in the same way."""
        decided_by = [self.model.task.name, to_json(self.model.preparation)]
        if self.model.preparation.fit_to_cohort:
            decided_by += [self.split_name, [case.key for case in self.cases], self.model.network.depth]
        return digest_json(decided_by)[:12]

    @cached_property
    def fitted(self) -> str | None:
        """The file with the spacing that the training cases decide, if they do."""
        return self.study.paths.fitted(self.arrays) if self.model.preparation.fit_to_cohort else None

    def model_file(self, name: str) -> str:
        return self.study.paths.model_file(self.folder, name)

    def jobs(self, planned: Collection[str]) -> Iterator[Job]:
        if self.pretrained and self.pretrained.job not in planned:
            yield from self.pretrained.jobs(planned)
        if self.fitted and f"fit/{self.arrays}" not in planned:
            yield self._fit(self.fitted)
        yield from self.prepare_cohorts(self.cases, planned)
        yield self._train()

    def prepare_cohorts(self, cases: Sequence[Case], planned: Collection[str]) -> Iterator[Job]:
        """The whole cohorts of these cases, with their references."""
        study, task = self.study, self.model.task
        for cohort in sorted({case.cohort for case in cases}):
            if f"prepare/{self.arrays}/{cohort}" not in planned:
                sources = {
                    case: prepare.Inputs(
                        study.image(case), study.given_gland(case, task), self.fitted, study.mask(case, task)
                    )
                    for case in study.cohorts[cohort].cases
                }
                yield self.prepare_job(self.arrays, cohort, sources, f"convert/{cohort}")

    def prepare_job(self, arrays: str, cohort: str, sources: dict[Case, prepare.Inputs], source_job: str) -> Job:
        settings, units = prepare.Settings(self.model.preparation, self.model.task.learned), []
        for case, inputs in sources.items():
            names = (prepare.ARRAYS, prepare.TARGET) if inputs.mask else (prepare.ARRAYS,)
            outputs = {name: self.study.paths.prepared(arrays, cohort, case.id, name) for name in names}
            units.append(prepare.STEP.unit(inputs, settings, outputs, str(case)))
        return Job(
            f"prepare/{arrays}/{cohort}", [source_job, f"fit/{self.arrays}"] if self.fitted else [source_job], units
        )

    @cached_property
    def _exclusion(self) -> Exclusion:
        return Exclusion(self.study.paths.kept_out, self.split_name, [case.key for case in self.cases])

    def _fit(self, fitted: str) -> Job:
        inputs = fit.Inputs([self.study.converted(case, "case.json") for case in self.cases])
        settings = fit.Settings(self.model.preparation.size, self.model.network.depth)
        unit = fit.STEP.unit(inputs, settings, {"fitted.json": fitted}, exclusion=self._exclusion)
        return Job(f"fit/{self.arrays}", ["split"], [unit])

    def _train(self) -> Job:
        paths = self.study.paths
        arrays, targets = (
            [paths.prepared(self.arrays, case.cohort, case.id, name) for case in self.cases]
            for name in (prepare.ARRAYS, prepare.TARGET)
        )
        inputs = train.Inputs(
            arrays, targets, self.fitted, self.pretrained.model_file(WEIGHTS) if self.pretrained else None
        )
        outputs = {WEIGHTS: self.model_file(WEIGHTS), "history.csv": paths.history(self.folder)}
        outputs["environment.json"] = paths.environment(self.folder)
        training = train.STEP.unit(inputs, self.model.training_settings(self.seed), outputs, self.job, self._exclusion)
        needs = ["split", *sorted({f"prepare/{self.arrays}/{case.cohort}" for case in self.cases})]
        needs += [earlier.job for earlier in (self.pretrained, self.gland_stage) if earlier]
        return Job(self.job, needs, [training, self._describe()], wants_gpu=not self.model.recipe.is_control)

    def _describe(self) -> Unit:
        """A unit of its own, so that a post-processing setting changes it and trains nothing."""
        inputs, outputs = describe_model.Inputs(self.fitted), {DESCRIPTION: self.model_file(DESCRIPTION)}
        if first := self.gland_stage:
            inputs = describe_model.Inputs(self.fitted, first.model_file(DESCRIPTION), first.model_file(WEIGHTS))
            outputs[GLAND_WEIGHTS] = self.model_file(GLAND_WEIGHTS)
        return describe_model.STEP.unit(inputs, self.model.description(self.seed), outputs, self.job)
