"""The jobs of one model on one fold: train, infer, post-process, score."""

from dataclasses import asdict, dataclass

from prostaflow.study.cohorts import Case
from prostaflow.study.jobs.data import converted_files, prepare_job_name, prepared_file
from prostaflow.study.jobs.training import WEIGHTS, engine_imports, engine_settings, train_job
from prostaflow.study.models import Model
from prostaflow.study.splits import Split
from prostaflow.study.study import Study
from prostaflow.study.tickets import Job, Unit


@dataclass(frozen=True)
class Run:
    study: Study
    model_name: str
    split: Split

    @property
    def name(self) -> str:
        return f"{self.model_name}/{self.split.name}"

    def prediction(self, case: Case) -> str:
        return self.study.paths.prediction(self.name, case.cohort, case.id)

    def jobs(self) -> list[Job]:
        model = self.study.models[self.model_name]
        if model is None:
            return [self._whole_gland(), self._score()]
        training = train_job(self.study, self.model_name, self.name, self.split)
        return [training, self._infer(model), self._postprocess(model), self._score()]

    def _converted(self, case: Case) -> dict[str, str]:
        return converted_files(self.study, case, self.study.settings.task)

    def _probability(self, case: Case) -> str:
        return self.study.paths.probability(self.name, case.cohort, case.id)

    def _infer(self, model: Model) -> Job:
        weights = self.study.paths.model_file(self.study.paths.run(self.name), WEIGHTS)
        settings, imports = engine_settings(model) | {"test_side": model.test_side}, engine_imports(model)
        units = []
        for case in self.split.test:
            inputs = {"weights": weights, "inputs": prepared_file(self.study, model, case, "inputs.safetensors")}
            units.append(
                Unit("infer", inputs, settings, {"probability.npy": self._probability(case)}, str(case), imports)
            )
        needs = [f"train/{self.name}", *sorted({prepare_job_name(model, case.cohort) for case in self.split.test})]
        return Job(f"infer/{self.name}", needs, units, model.network.backend, wants_gpu=not model.recipe.is_control)

    def _postprocess(self, model: Model) -> Job:
        settings = {"preparation": asdict(model.preparation), "postprocessing": asdict(model.postprocessing)}
        units = []
        for case in self.split.test:
            inputs = {role: path for role, path in self._converted(case).items() if role != "mask"}
            inputs["probability"] = self._probability(case)
            units.append(Unit("postprocess", inputs, settings, {"prediction.nii.gz": self.prediction(case)}, str(case)))
        return Job(f"postprocess/{self.name}", [f"infer/{self.name}"], units)

    def _whole_gland(self) -> Job:
        units = [
            Unit(
                "whole_gland",
                {"gland": self._converted(case)["gland"]},
                {},
                {"prediction.nii.gz": self.prediction(case)},
                str(case),
            )
            for case in self.split.test
        ]
        return Job(f"postprocess/{self.name}", ["split"], units)

    def _score(self) -> Job:
        inputs, rows = {}, []
        run = {"model": self.model_name, "setup": self.split.setup, "fold": self.split.fold}
        for number, case in enumerate(self.split.test):
            inputs[f"prediction/{number}"] = self.prediction(case)
            inputs[f"reference/{number}"] = self._converted(case)["mask"]
            rows.append(run | {"cohort": case.cohort, "case": case.id, "patient": case.patient})
        settings = {"task": self.study.settings.task, "cases": rows}
        unit = Unit("score", inputs, settings, {"scores.csv": self.study.paths.scores(self.name)}, self.name)
        return Job(f"score/{self.name}", [f"postprocess/{self.name}"], [unit])
