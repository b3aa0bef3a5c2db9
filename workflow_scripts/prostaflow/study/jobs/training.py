"""The jobs that train and pre-train. Their inputs are the training cases and nothing else."""

from dataclasses import asdict
from typing import Any

from prostaflow.study.cohorts import Case
from prostaflow.study.jobs.data import prepare_job_name, prepared_file
from prostaflow.study.models import Model
from prostaflow.study.roles import PRETRAINING
from prostaflow.study.splits import Split
from prostaflow.study.study import Study
from prostaflow.study.tickets import Job, Unit

WEIGHTS = "weights.safetensors"


def engine_settings(model: Model) -> dict[str, Any]:
    return {
        "engine": f"prostaflow.learning.{model.recipe.framework}_engine",
        "architecture": f"prostaflow.learning.networks.{model.recipe.architecture}",
        "network": asdict(model.network),
    }


def engine_imports(model: Model) -> list[str]:
    settings = engine_settings(model)
    return [settings["engine"], settings["architecture"], model.network.backend]


def pretrain_job(study: Study, name: str) -> Job:
    model = study.networks[name].for_pretraining()
    return _job(study, f"pretrain/{name}", study.paths.pretrained(name), model, study.pretraining[name], None, None)


def train_job(study: Study, name: str, run: str, split: Split) -> Job:
    pretrained = name if name in study.pretraining else None
    return _job(study, f"train/{run}", study.paths.run(run), study.networks[name], split.train, split, pretrained)


def _job(
    study: Study, job: str, folder: str, model: Model, cases: list[Case], split: Split | None, pretrained: str | None
) -> Job:
    """A pre-training has no split."""
    seed = [study.settings.seed, split.fold] if split else [study.settings.seed, 0, 1]
    paths = study.paths
    inputs, needs = {}, ["split", *sorted({prepare_job_name(model, case.cohort) for case in cases})]
    for number, case in enumerate(cases):
        inputs[f"inputs/{number}"] = prepared_file(study, model, case, "inputs.safetensors")
        inputs[f"target/{number}"] = prepared_file(study, model, case, "target.npy")
    if pretrained:
        inputs["first weights"] = paths.model_file(paths.pretrained(pretrained), WEIGHTS)
        needs.append(f"pretrain/{pretrained}")
    settings = engine_settings(model) | {
        "training": asdict(model.training),
        "augmentation": asdict(model.augmentation),
        "seed": seed,
    }
    outputs = {WEIGHTS: paths.model_file(folder, WEIGHTS), "history.csv": paths.history(folder)}
    # The description is a unit of its own, so that a post-processing setting changes it and trains nothing.
    description = settings | {
        "recipe": model.recipe_name,
        "task": model.task,
        "pretrained": bool(pretrained),
        "preparation": asdict(model.preparation),
        "test_side": model.test_side,
        "postprocessing": asdict(model.postprocessing),
    }
    sieve = {
        "file": paths.kept_out,
        "entry": split.name if split else PRETRAINING,
        "cases": [case.key for case in cases],
    }
    units = [
        Unit("train", inputs, settings, outputs, job, engine_imports(model), sieve),
        Unit("describe_model", {}, description, {"model.json": paths.model_file(folder, "model.json")}, job),
    ]
    return Job(job, needs, units, model.network.backend, wants_gpu=not model.recipe.is_control)
