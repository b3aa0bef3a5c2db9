"""The jobs of one model on one fold: train, infer, post-process, score."""

from dataclasses import asdict
from functools import cache
from typing import Any

from prostaflow.imaging.settings import Preparation
from prostaflow.store.files import digest_json
from prostaflow.study.cohorts import Case
from prostaflow.study.splits import Split
from prostaflow.study.study import Study
from prostaflow.study.tickets import Job, Unit

WEIGHTS = "weights.safetensors"


@cache
def preparation_id(preparation: Preparation) -> str:
    """Models that prepare scans alike share the arrays."""
    return digest_json(asdict(preparation))[:12]


def converted_files(study: Study, case: Case) -> dict[str, str]:
    """`mask` is the reference; `gland` is the mask that the zones task is given."""
    roles = ("image", "mask", "gland") if study.settings.task == "zones" else ("image", "mask")
    return {role: study.paths.converted(case.cohort, case.id, f"{role}.nii.gz") for role in roles}


class Run:
    def __init__(self, study: Study, model_name: str, split: Split) -> None:
        self.name = f"{model_name}/{split.setup}/fold{split.fold}"
        self._study, self._paths, self._split = study, study.paths, split
        self._model_name, self._model = model_name, study.models[model_name]
        self._preparation = preparation_id(self._model.preparation)
        recipe, network = self._model.recipe, self._model.network
        self._engine: dict[str, Any] = {
            "engine": f"prostaflow.learning.{recipe.framework}_engine",
            "architecture": f"prostaflow.learning.networks.{recipe.architecture}",
            "network": asdict(network),
        }
        self._imports = [self._engine["engine"], self._engine["architecture"], network.backend]

    def jobs(self) -> list[Job]:
        return [self._train(), self._infer(), self._postprocess(), self._score()]

    def _prepared(self, case: Case, name: str) -> str:
        return self._paths.prepared(self._preparation, case.cohort, case.id, name)

    def _prepare_jobs(self, cases: list[Case]) -> list[str]:
        return sorted({f"prepare/{self._preparation}/{case.cohort}" for case in cases})

    def _probability(self, case: Case) -> str:
        return self._paths.probability(self.name, case.cohort, case.id)

    def _prediction(self, case: Case) -> str:
        return self._paths.prediction(self.name, case.cohort, case.id)

    def _train(self) -> Job:
        model, cases, paths = self._model, self._split.train, self._paths
        inputs = {}
        for number, case in enumerate(cases):
            inputs[f"inputs/{number}"] = self._prepared(case, "inputs.safetensors")
            inputs[f"target/{number}"] = self._prepared(case, "target.npy")
        settings = self._engine | {
            "training": asdict(model.training),
            "augmentation": asdict(model.augmentation),
            "seed": [self._study.settings.seed, self._split.fold],
        }
        outputs = {WEIGHTS: paths.model_file(self.name, WEIGHTS), "history.csv": paths.history(self.name)}
        # The description is a unit of its own, so that a post-processing setting changes it and trains nothing.
        description = {"recipe": model.recipe_name, "task": self._study.settings.task} | settings
        description |= {"preparation": asdict(model.preparation), "postprocessing": asdict(model.postprocessing)}
        units = [
            Unit("train", inputs, settings, outputs, self.name, self._imports),
            Unit(
                "describe_model", {}, description, {"model.json": paths.model_file(self.name, "model.json")}, self.name
            ),
        ]
        return Job(f"train/{self.name}", ["split", *self._prepare_jobs(cases)], units, model.network.backend)

    def _infer(self) -> Job:
        weights = self._paths.model_file(self.name, WEIGHTS)
        units = [
            Unit(
                "infer",
                {"weights": weights, "inputs": self._prepared(case, "inputs.safetensors")},
                self._engine,
                {"probability.npy": self._probability(case)},
                str(case),
                self._imports,
            )
            for case in self._split.test
        ]
        needs = [f"train/{self.name}", *self._prepare_jobs(self._split.test)]
        return Job(f"infer/{self.name}", needs, units, self._model.network.backend)

    def _postprocess(self) -> Job:
        settings = asdict(self._model.postprocessing)
        units = []
        for case in self._split.test:
            inputs = {role: path for role, path in converted_files(self._study, case).items() if role != "mask"}
            inputs |= {"probability": self._probability(case), "frame": self._prepared(case, "frame.json")}
            units.append(
                Unit("postprocess", inputs, settings, {"prediction.nii.gz": self._prediction(case)}, str(case))
            )
        return Job(f"postprocess/{self.name}", [f"infer/{self.name}"], units)

    def _score(self) -> Job:
        inputs, rows = {}, []
        run = {"model": self._model_name, "setup": self._split.setup, "fold": self._split.fold}
        for number, case in enumerate(self._split.test):
            inputs[f"prediction/{number}"] = self._prediction(case)
            inputs[f"reference/{number}"] = converted_files(self._study, case)["mask"]
            rows.append(run | {"cohort": case.cohort, "case": case.id, "patient": case.patient})
        settings = {"task": self._study.settings.task, "cases": rows}
        unit = Unit("score", inputs, settings, {"scores.csv": self._paths.scores(self.name)}, self.name)
        return Job(f"score/{self.name}", [f"postprocess/{self.name}"], [unit])
