"""The jobs of one model on one fold: train, infer, post-process, score."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from functools import cached_property

from prostaflow.learning.model_files import WEIGHTS
from prostaflow.store.files import digest_json
from prostaflow.study.cohorts import Case
from prostaflow.study.jobs.data import converted_files
from prostaflow.study.jobs.training import Learner, engine_imports, inference_settings, pretraining_learner
from prostaflow.study.models import Model
from prostaflow.study.paths import GLAND_STAGE
from prostaflow.study.splits import Split
from prostaflow.study.study import Study
from prostaflow.study.tickets import Job, Unit


@dataclass(frozen=True)
class Run:
    study: Study
    model_name: str
    split: Split
    is_gland_stage: bool = False
    """A cascade's first half, which has a folder of its own and no scores."""

    @property
    def name(self) -> str:
        return f"{self.model_name}{GLAND_STAGE * self.is_gland_stage}/{self.split.name}"

    @property
    def model(self) -> Model | None:
        model = self.study.models[self.model_name]
        return model.gland_stage if model and self.is_gland_stage else model

    @cached_property
    def gland_stage(self) -> "Run | None":
        return Run(self.study, self.model_name, self.split, True) if self.model and self.model.gland_stage else None

    @property
    def stages(self) -> list["Run"]:
        return [self.gland_stage, self] if self.gland_stage else [self]

    @cached_property
    def learner(self) -> Learner | None:
        study, model, split = self.study, self.model, self.split
        if model is None:
            return None
        return Learner(
            study,
            f"train/{self.name}",
            study.paths.run(self.name),
            model,
            [case for case in split.train if model.task in ("gland", study.cohorts[case.cohort].task)],
            split.name,
            [study.settings.seed, split.fold],
            pretraining_learner(study, self.model_name) if model.pretraining.pretrain else None,
            self.gland_stage.learner if self.gland_stage else None,
        )

    @property
    def job_names(self) -> list[str]:
        """In order, without those that runs share."""
        rules = ["train"] * bool(self.model)
        if self.split.test:
            rules += ["infer"] * bool(self.model) + ["postprocess"] + ["score"] * (not self.is_gland_stage)
        return (self.gland_stage.job_names if self.gland_stage else []) + [f"{rule}/{self.name}" for rule in rules]

    def prediction(self, case: Case) -> str:
        return self.study.paths.prediction(self.name, case.cohort, case.id)

    def jobs(self) -> Iterator[Job]:
        """Runs may share a fit. The cohorts' prepare jobs are only named, among the needs."""
        if self.gland_stage:
            yield from self.gland_stage.jobs()
        if self.learner:
            yield from self.learner.jobs()
        if self.split.test:
            yield from self._predict(self.learner) if self.learner else [self._whole_gland()]
        if self.split.test and not self.is_gland_stage:
            yield self._score()

    def _given(self, case: Case, task: str) -> dict[str, str]:
        """What a prediction may read, which is never the reference."""
        files = converted_files(self.study, case, "gland" if self.gland_stage else task)
        predicted = {"gland": self.gland_stage.prediction(case)} if self.gland_stage else {}
        return {role: path for role, path in files.items() if role != "mask"} | predicted

    def _predict(self, learner: Learner) -> Iterator[Job]:
        model, paths, arrays = learner.model, self.study.paths, learner.arrays
        given = {case: self._given(case, model.task) for case in self.split.test}
        cohorts = sorted({case.cohort for case in given})
        if self.gland_stage:
            arrays = digest_json([arrays, self.name])[:12]
            for cohort in cohorts:
                own = {case: files for case, files in given.items() if case.cohort == cohort}
                yield learner.prepare_job(cohort, arrays, own, f"postprocess/{self.gland_stage.name}")
        weights, settings, imports = learner.model_file(WEIGHTS), inference_settings(model), engine_imports(model)
        units = []
        for case in given:
            inputs = {"weights": weights, "inputs": paths.prepared(arrays, case.cohort, case.id, "inputs.safetensors")}
            units.append(
                Unit("infer", inputs, settings, {"probability.npy": self._probability(case)}, str(case), imports)
            )
        needs = [learner.job, *(f"prepare/{arrays}/{cohort}" for cohort in cohorts)]
        yield Job(f"infer/{self.name}", needs, units, model.network.backend, wants_gpu=not model.recipe.is_control)
        yield self._postprocess(learner, given)

    def _probability(self, case: Case) -> str:
        return self.study.paths.probability(self.name, case.cohort, case.id)

    def _postprocess(self, learner: Learner, given: Mapping[Case, dict[str, str]]) -> Job:
        model = learner.model
        settings = {"preparation": asdict(model.preparation), "postprocessing": asdict(model.postprocessing)}
        units = []
        for case, files in given.items():
            inputs = files | learner.fitted | {"probability": self._probability(case)}
            units.append(Unit("postprocess", inputs, settings, {"prediction.nii.gz": self.prediction(case)}, str(case)))
        return Job(f"postprocess/{self.name}", [f"infer/{self.name}"], units)

    def _whole_gland(self) -> Job:
        units = [
            Unit(
                "whole_gland",
                {"gland": self._given(case, "zones")["gland"]},
                {},
                {"prediction.nii.gz": self.prediction(case)},
                str(case),
            )
            for case in self.split.test
        ]
        return Job(f"postprocess/{self.name}", ["split"], units)

    def _score(self) -> Job:
        inputs, rows = {"patients": self.study.paths.patients}, []
        run = {"model": self.model_name, "setup": self.split.setup, "fold": self.split.fold}
        for number, case in enumerate(self.split.test):
            task = self.study.cohorts[case.cohort].task
            inputs[f"prediction/{number}"] = self.prediction(case)
            inputs[f"reference/{number}"] = converted_files(self.study, case, task)["mask"]
            scored = self.study.settings.task if task == "zones" else "gland"
            rows.append(run | {"cohort": case.cohort, "case": case.id, "task": scored})
        unit = Unit("score", inputs, {"cases": rows}, {"scores.csv": self.study.paths.scores(self.name)}, self.name)
        return Job(f"score/{self.name}", [f"postprocess/{self.name}"], [unit])


def study_runs(study: Study) -> list[Run]:
    """A control has nothing to do where nothing is tested."""
    runs = (Run(study, name, split) for name in study.models for split in study.splits)
    return [run for run in runs if run.job_names]
