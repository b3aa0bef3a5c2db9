"""The jobs that make one network: fit, prepare, train. They read its training cases and nothing else."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from prostaflow.learning.model_files import DESCRIPTION, GLAND_WEIGHTS, WEIGHTS
from prostaflow.learning.network_code import network_code
from prostaflow.store.files import digest_json
from prostaflow.study.cohorts import Case
from prostaflow.study.jobs.data import converted_files
from prostaflow.study.models import Model
from prostaflow.study.roles import PRETRAINING
from prostaflow.study.study import Study
from prostaflow.study.tickets import Job, Unit


def engine_settings(model: Model) -> dict[str, Any]:
    return model.recipe.modules | {"network": asdict(model.network)}


def training_settings(model: Model, seed: list[int]) -> dict[str, Any]:
    return engine_settings(model) | {
        "training": asdict(model.training),
        "augmentation": asdict(model.augmentation),
        "window_px": model.preparation.size if model.preparation.frame == "scan" else None,
        "seed": seed,
    }


def inference_settings(model: Model) -> dict[str, Any]:
    return engine_settings(model) | {"test_side": model.test_side, "mirror": model.augmentation.mirror_at_test}


def engine_imports(model: Model) -> list[str]:
    settings = engine_settings(model)
    return [settings["engine"], settings["architecture"], model.network.backend]


@dataclass(frozen=True)
class Learner:
    """One network to train."""

    study: Study
    job: str
    folder: str
    model: Model
    cases: Sequence[Case]
    sieve_entry: str
    seed: list[int]
    pretrained: "Learner | None" = None
    gland_stage: "Learner | None" = None

    @cached_property
    def arrays(self) -> str:
        """Networks that prepare scans alike share the arrays."""
        alike: list[Any] = [self.model.task, asdict(self.model.preparation)]
        if self.model.preparation.fit_to_cohort:
            alike += [self.sieve_entry, [case.key for case in self.cases], self.model.network.depth]
        return digest_json(alike)[:12]

    @cached_property
    def fitted(self) -> dict[str, str]:
        """An input of every step that needs the spacing which the training cases decide."""
        return {"fitted": self.study.paths.fitted(self.arrays)} if self.model.preparation.fit_to_cohort else {}

    def model_file(self, name: str) -> str:
        return self.study.paths.model_file(self.folder, name)

    def prepared(self, case: Case, name: str) -> str:
        return self.study.paths.prepared(self.arrays, case.cohort, case.id, name)

    def jobs(self) -> Iterator[Job]:
        if self.fitted:
            yield self._fit()
        yield self._train()

    def prepare_job(self, cohort: str, arrays: str, sources: Mapping[Case, dict[str, str]], needs: str) -> Job:
        """A case has a target if its sources have a reference."""
        settings = {"task": self.model.task, "preparation": asdict(self.model.preparation)}
        units = []
        for case, files in sources.items():
            names = ("inputs.safetensors", "target.npy") if "mask" in files else ("inputs.safetensors",)
            outputs = {name: self.study.paths.prepared(arrays, cohort, case.id, name) for name in names}
            units.append(Unit("prepare", files | self.fitted, settings, outputs, str(case)))
        return Job(f"prepare/{arrays}/{cohort}", [needs, *(f"fit/{self.arrays}" for _ in self.fitted)], units)

    def prepare_cohort(self, cohort: str) -> Job:
        cases = self.study.cohorts[cohort].cases
        sources = {case: converted_files(self.study, case, self.model.task) for case in cases}
        return self.prepare_job(cohort, self.arrays, sources, f"convert/{cohort}")

    def _sieve(self) -> dict[str, Any]:
        return {
            "file": self.study.paths.kept_out,
            "entry": self.sieve_entry,
            "cases": [case.key for case in self.cases],
        }

    def _fit(self) -> Job:
        paths = self.study.paths
        inputs = {f"case/{n}": paths.converted(case.cohort, case.id, "case.json") for n, case in enumerate(self.cases)}
        settings = {"size": self.model.preparation.size, "depth": self.model.network.depth}
        unit = Unit("fit", inputs, settings, {"fitted.json": self.fitted["fitted"]}, sieve=self._sieve())
        return Job(f"fit/{self.arrays}", ["split"], [unit])

    def _train(self) -> Job:
        model, inputs = self.model, dict(self.fitted)
        needs = ["split", *sorted({f"prepare/{self.arrays}/{case.cohort}" for case in self.cases})]
        for number, case in enumerate(self.cases):
            inputs[f"inputs/{number}"] = self.prepared(case, "inputs.safetensors")
            inputs[f"target/{number}"] = self.prepared(case, "target.npy")
        if self.pretrained:
            inputs["first weights"] = self.pretrained.model_file(WEIGHTS)
        needs += [earlier.job for earlier in (self.pretrained, self.gland_stage) if earlier]
        settings = training_settings(model, self.seed)
        outputs = {WEIGHTS: self.model_file(WEIGHTS), "history.csv": self.study.paths.history(self.folder)}
        outputs["environment.json"] = self.study.paths.environment(self.folder)
        training = Unit("train", inputs, settings, outputs, self.job, engine_imports(model), self._sieve())
        units = [training, self._describe(settings)]
        return Job(self.job, needs, units, model.network.backend, wants_gpu=not model.recipe.is_control)

    def _describe(self, training: dict[str, Any]) -> Unit:
        """A unit of its own, so that a post-processing setting changes it and trains nothing."""
        model, inputs, outputs = self.model, dict(self.fitted), {DESCRIPTION: self.model_file(DESCRIPTION)}
        description = (training | inference_settings(model)) | {
            "recipe": model.recipe_name,
            "network_code": network_code(training["architecture"]),
            "task": model.task,
            "pretrained": bool(self.pretrained),
            "preparation": asdict(model.preparation),
            "postprocessing": asdict(model.postprocessing),
        }
        if self.gland_stage:
            inputs |= {name: self.gland_stage.model_file(name) for name in (DESCRIPTION, WEIGHTS)}
            outputs[GLAND_WEIGHTS] = self.model_file(GLAND_WEIGHTS)
        return Unit("describe_model", inputs, description, outputs, self.job)


def pretraining_learner(study: Study, name: str) -> Learner:
    model, seed = study.networks[name].first_stage.for_pretraining(), [study.settings.seed, 0, 1]
    folder = study.paths.pretrained(name)
    return Learner(study, f"pretrain/{name}", folder, model, study.pretraining[name], PRETRAINING, seed)
