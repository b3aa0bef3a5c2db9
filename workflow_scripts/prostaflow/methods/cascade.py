"""Two networks: the first finds the gland, and the second splits what the first found."""

from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Self

from prostaflow.engine.tickets import Job
from prostaflow.errors import UserError
from prostaflow.imaging.tasks import Task
from prostaflow.learning.recipes import RECIPES
from prostaflow.methods.inference import prediction_jobs
from prostaflow.methods.network import TrainedNetwork
from prostaflow.methods.training import NetworkLearner
from prostaflow.study.models import resolve_model
from prostaflow.study.runs import RunId
from prostaflow.study.study import Study


class Cascade(TrainedNetwork):
    @classmethod
    def resolve(cls, name: str, given: Mapping[str, object], task: Task, folder: Path) -> Self | None:
        if not task.stages or str(given.get("recipe")) not in RECIPES:
            return None
        first, second = task.stages
        first_own, second_own = (_stage_settings(name, given, stage) for stage in task.stages)
        if any(str(key).startswith("pretrain") for key in second_own):
            raise UserError(
                f"models.{name}.{stage_key(second)}: only a cascade's {first.name} stage can be pre-trained."
            )
        shared = {key: value for key, value in given.items() if key not in map(stage_key, task.stages)}
        unaided = {key: value for key, value in shared.items() if not str(key).startswith("pretrain")}
        finds = resolve_model(name, shared | first_own, first, folder)
        splits = resolve_model(name, unaided | second_own, second, folder)
        if finds.network.backend != splits.network.backend:
            raise UserError(f"models.{name}: a cascade's two networks must run on one `backend`.")
        return cls(finds, splits)

    def jobs(self, study: Study, run: RunId, planned: Collection[str]) -> Iterator[Job]:
        finds_gland, splits_gland = self.networks
        first_run = run.at_stage(finds_gland.task.name)
        first = NetworkLearner.of_run(study, first_run, finds_gland)
        second = NetworkLearner.of_run(study, run, splits_gland, gland_stage=first)
        yield from first.jobs(planned)
        yield from prediction_jobs(first, first_run, planned)
        yield from second.jobs(planned)
        yield from prediction_jobs(second, run, planned, gland_from=first_run)


def stage_key(stage: Task) -> str:
    return f"{stage.name}_stage"


def _stage_settings(name: str, given: Mapping[str, object], stage: Task) -> dict[str, object]:
    own = given.get(stage_key(stage)) or {}
    if not isinstance(own, dict) or "recipe" in own or "backend" in own:
        raise UserError(
            f"models.{name}.{stage_key(stage)}: expected settings, such as {{epochs: 5}}, but no `recipe` or `backend`."
        )
    return own
