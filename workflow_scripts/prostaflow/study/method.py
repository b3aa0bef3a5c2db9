"""What a study needs of each entry under `models`."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping
from typing import TYPE_CHECKING, Self

from prostaflow.engine.tickets import Job
from prostaflow.imaging.tasks import Task
from prostaflow.learning.models import Model
from prostaflow.study.runs import RunId

if TYPE_CHECKING:
    from prostaflow.study.study import Study


class Method(ABC):
    """A way to get a run's predictions. `methods/registry.py` lists them."""

    recipe_name: str
    is_control: bool = False
    networks: tuple[Model, ...] = ()
    """Those that it trains, in their order."""

    @classmethod
    @abstractmethod
    def resolve(cls, name: str, given: Mapping[str, object], task: Task) -> Self | None:
        """From the study file's entry, whose keys it checks. None if the entry is another method's."""

    @abstractmethod
    def jobs(self, study: "Study", run: RunId, planned: Collection[str]) -> Iterator[Job]:
        """Each after those that it needs. If the run tests cases, the last is its `postprocess`, which writes masks.

        `planned` grows with each job. One that runs share is given only if its name is not yet among them.
        """

    def describe(self, name: str) -> str | None:
        """A sentence for the report, on what its networks' settings do not say."""
        return None
