"""What passes between the scheduler and a job: a ticket that says what to do, and a receipt of what was done."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from prostaflow.imaging.sources import source_files
from prostaflow.store.code import describe_code, digest_sources
from prostaflow.store.files import digest_json

RECEIPT_FORMAT = 1


@dataclass(frozen=True)
class Unit:
    """One entry of the store: a case or a run. Its step is handed `inputs` and `settings`, and nothing else."""

    step: str
    inputs: dict[str, str]
    """Paths by role."""
    settings: dict[str, Any]
    outputs: dict[str, str]
    """Where each file or folder that the step writes belongs, by its name."""
    label: str = ""
    """For messages only."""
    imports: list[str] = field(default_factory=list)
    """What the step imports by name, as its source does not show it."""

    @property
    def module(self) -> str:
        return f"prostaflow.steps.{self.step}"

    def code(self) -> dict[str, Any]:
        return describe_code((self.module, *self.imports))


@dataclass(frozen=True)
class Job:
    name: str
    """Its rule, then its wildcards: train/MODEL/SETUP/foldK."""
    needs: list[str]
    """The jobs that must finish first."""
    units: list[Unit]
    environment: str = "imaging"


def digest_step_sources(units: list[Unit]) -> str:
    return digest_json(sorted({digest_sources((unit.module, *unit.imports)) for unit in units}))


def digest_source(path: str, digest_file: Callable[[str], str]) -> str:
    """A file's own digest, or for a folder or a header with its data, one that ignores the files' names."""
    files = source_files(path)
    return digest_file(path) if files == [path] else digest_json(sorted(map(digest_file, files)))
