"""What there is to train: a trial for each model, and the number of its steps in the whole study."""

from collections.abc import Iterator
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from prostaflow.cluster.costs import step_name
from prostaflow.report.csv_files import read_csv
from prostaflow.scoring.columns import case_key
from prostaflow.study.jobs.runs import study_runs
from prostaflow.study.jobs.training import Learner, pretraining_learner, training_settings
from prostaflow.study.models import Model, resolve_model
from prostaflow.study.study import Study

# Until `check` has counted them.
_USUAL_SLICES = {"slices": 26, "gland_slices": 15}
_HINT_CHANNELS = 2


@dataclass
class Workload:
    label: str
    model: Model
    trainings: int = 0
    steps: float = 0

    @property
    def step_name(self) -> str:
        return step_name(training_settings(self.model, [0]))

    def trial(self) -> dict[str, Any]:
        preparation = self.model.preparation
        channels = {
            "image": 0 if preparation.gland_use == "only" else 1 + 2 * preparation.neighbours,
            "hints": _HINT_CHANNELS if preparation.gland_is_input else 0,
        }
        sizes = {"size_px": preparation.size, "side_px": self.model.training_side}
        return {"label": self.label, "settings": training_settings(self.model, [0]), "channels": channels} | sizes


def usual_workloads() -> Iterator[Workload]:
    """Without a study: one recipe for each backend that is installed."""
    given = [{"recipe": "compact"}, {"recipe": "znet"}]
    if find_spec("jax"):
        given.append({"recipe": "znet", "backend": "jax"})
    for settings in given:
        if model := resolve_model("", settings, "gland"):
            yield Workload(settings["recipe"], model)


def study_workloads(study: Study) -> list[Workload]:
    """Controls are left out, as they train on the CPU in moments."""
    learners = [pretraining_learner(study, name) for name in study.pretraining]
    learners += [stage.learner for run in study_runs(study) for stage in run.stages if stage.learner]
    checked = Path(study.paths.checked("cases.csv"))
    counted = {case_key(row): row for row in read_csv(checked, list(_USUAL_SLICES))} if checked.exists() else {}
    workloads: dict[str, Workload] = {}
    for learner in (each for each in learners if not each.model.recipe.is_control):
        rule, name = learner.job.split("/")[:2]
        label = f"{name}, pre-training" if rule == "pretrain" else name
        workload = workloads.setdefault(label, Workload(label, learner.model))
        workload.trainings += 1
        workload.steps += _steps(learner, counted)
    return list(workloads.values())


def _steps(learner: Learner, counted: dict[str, dict[str, Any]]) -> float:
    training = learner.model.training
    column = "gland_slices" if learner.model.task == "zones" or training.slices == "labelled" else "slices"
    slices = sum(counted.get(case.key, _USUAL_SLICES)[column] for case in learner.cases)
    return float(training.epochs * (training.steps_per_epoch or slices / training.batch_size))
