"""Trainings of an unchanged study file that now get other settings, because a recipe's defaults have changed."""

import json
from collections.abc import Iterable
from dataclasses import dataclass

from prostaflow.engine.code import code_differences
from prostaflow.engine.staleness import Results
from prostaflow.engine.tickets import Job
from prostaflow.engine.typed import Json
from prostaflow.imaging.tasks import task_named
from prostaflow.learning.earlier_settings import earlier_settings
from prostaflow.methods.cascade import stage_key
from prostaflow.steps import train
from prostaflow.study.runs import RunId
from prostaflow.study.study import Study


@dataclass(frozen=True)
class MovedDefaults:
    run: RunId
    record: tuple[str, int]
    earlier: Json
    """The settings that differ, as they were."""

    def remedy(self) -> str:
        typed = ", ".join(f"{key}: {json.dumps(value)}" for key, value in self.earlier.items())
        stage = f"'s `{stage_key(task_named(self.run.stage))}`" if self.run.stage else ""
        return (
            f"The defaults of the model `{self.run.model}` have changed since it was trained. To keep its trainings, "
            f"add `{typed}` to that model{stage}, and --keep-trained to `prostaflow run`."
        )


def moved_defaults(study: Study, results: Results, stale: Iterable[Job]) -> dict[str, MovedDefaults]:
    """By job."""
    trainings = [job for job in stale if job.name.startswith("train/") and job.units[0].step == train.STEP.name]
    finished = results.receipt("aggregate") if trainings else None
    if not finished or finished.declared != study.digest():
        return {}
    return {job.name: moved for job in trainings if (moved := _of_training(job, results))}


def _of_training(job: Job, results: Results) -> MovedDefaults | None:
    run, receipt = RunId.of_job(job.name), results.receipt(job.name)
    if not (run and receipt):
        return None
    trained, described = (results.store.records.read(entry.key, entry.generation) for entry in receipt.entries[:2])
    if not (trained and described and code_differences(trained.request)):
        return None
    try:
        earlier = earlier_settings(described.request["settings"], job.units[1].settings)
    except (KeyError, TypeError):  # a later release's setting
        return None
    return MovedDefaults(run, (receipt.entries[0].key, receipt.entries[0].generation), earlier) if earlier else None
