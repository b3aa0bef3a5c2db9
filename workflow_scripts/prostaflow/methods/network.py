"""One network, trained on each fold."""

from collections.abc import Collection, Iterator, Mapping
from typing import Self

from prostaflow.engine.tickets import Job
from prostaflow.imaging.tasks import Task
from prostaflow.learning.models import Model
from prostaflow.learning.recipes import RECIPES
from prostaflow.methods.inference import prediction_jobs
from prostaflow.methods.training import Learner
from prostaflow.study.method import Method
from prostaflow.study.models import resolve_model
from prostaflow.study.runs import RunId
from prostaflow.study.study import Study


class TrainedNetwork(Method):
    def __init__(self, *networks: Model) -> None:
        self.networks, self.recipe_name, self.is_control = (
            networks,
            networks[0].recipe_name,
            networks[0].recipe.is_control,
        )

    @classmethod
    def resolve(cls, name: str, given: Mapping[str, object], task: Task) -> Self | None:
        return cls(resolve_model(name, given, task)) if str(given.get("recipe")) in RECIPES else None

    def jobs(self, study: Study, run: RunId, planned: Collection[str]) -> Iterator[Job]:
        learner = Learner.of_run(study, run, self.networks[0])
        yield from learner.jobs(planned)
        yield from prediction_jobs(learner, run, planned)
