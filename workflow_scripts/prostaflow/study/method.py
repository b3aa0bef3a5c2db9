"""What a study needs of each entry under `models`."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Self

from prostaflow.engine.tickets import Job, Unit
from prostaflow.imaging.tasks import Region, Task
from prostaflow.learning.models import Model
from prostaflow.study.runs import RunId

if TYPE_CHECKING:
    from prostaflow.study.study import Study


class Method(ABC):
    """A way to get a run's predictions. `methods/registry.py` lists them."""

    recipe_name: str
    is_control: bool = False
    trains: bool = False
    """Else it takes part in every setup that tests, and `check` makes its masks."""
    is_outside: bool = False
    """Others made its masks."""
    citation: str | None = None
    """For what `describe` says."""
    networks: tuple[Model, ...] = ()
    """Those that prostaflow's own loop trains, in their order."""

    @classmethod
    @abstractmethod
    def resolve(cls, name: str, given: Mapping[str, object], task: Task, folder: Path) -> Self | None:
        """From the study file's entry, whose keys it checks. None if the entry is another method's."""

    @abstractmethod
    def jobs(self, study: "Study", run: RunId, planned: Collection[str]) -> Iterator[Job]:
        """Each after those that it needs. If the run tests cases, the last is its `postprocess`, which writes masks.

        `planned` grows with each job. One that runs share is given only if its name is not yet among them.
        """

    def finds(self, region: Region) -> bool:
        """It is scored on no other."""
        return True

    def channels(self, has_zones: bool = True) -> set[str]:
        """Those that it sees of a cohort with zones, or of one that only helps a cascade."""
        return set()

    def files(self, study: "Study", name: str) -> list[str]:
        """The user's files that its jobs read, beside the cohorts'. It stops the study if one may not be used."""
        return []

    def guards(self, study: "Study", name: str) -> list[Unit]:
        """They run with the split, and may stop the study before anything trains."""
        return []

    def try_out(self, name: str, has_environments: bool = False) -> None:
        """Before any of its jobs is queued: raise what would make them all fail. They may get conda environments."""
        return

    def describe(self, name: str) -> str | None:
        """A sentence for the report, on what its networks' settings do not say."""
        return None

    def caveat(self, study: "Study", name: str) -> str | None:
        """What every table of its results, and the audit, must say."""
        return None
