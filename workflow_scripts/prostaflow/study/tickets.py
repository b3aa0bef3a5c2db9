"""What the scheduler hands a job: its units, and where to keep and report their results."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from prostaflow.errors import UserError
from prostaflow.imaging.sources import source_files
from prostaflow.store.code import describe_code, digest_sources
from prostaflow.store.files import digest_json
from prostaflow.study.paths import ResultPaths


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
    sieve: dict[str, Any] | None = None
    """For a training: its `cases` in the order of their roles' numbers, and the `entry` of the `file` that lists those
    to keep out. Only the scans' content shows which they are, so the plan cannot know."""

    def sifted(self) -> "Unit":
        """As if the plan had left those cases out."""
        if self.sieve is None:
            return self
        kept_out = set(json.loads(Path(self.sieve["file"]).read_bytes())[self.sieve["entry"]])
        kept = (str(number) for number, case in enumerate(self.sieve["cases"]) if case not in kept_out)
        renumbered = {old: new for new, old in enumerate(kept)}
        if not renumbered:
            raise UserError("each of its training cases is the same scan as a tested one. Train on other scans.")
        inputs = {}
        for role, path in self.inputs.items():
            kind, _, number = role.partition("/")
            if not number or number in renumbered:
                inputs[f"{kind}/{renumbered[number]}" if number else role] = path
        return replace(self, inputs=inputs, sieve=None)

    @property
    def modules(self) -> tuple[str, ...]:
        return (f"prostaflow.steps.{self.step}", *self.imports)

    def request(self, digest_input: Callable[[str], str]) -> dict[str, Any]:
        """All that the unit's key covers."""
        inputs = {role: digest_input(path) for role, path in self.inputs.items()}
        return {"step": self.step, "inputs": inputs, "settings": self.settings, **describe_code(self.modules)}


@dataclass(frozen=True)
class Job:
    name: str
    """Its rule, then its wildcards: train/MODEL/SETUP/foldK."""
    needs: list[str]
    """The jobs that must finish first."""
    units: list[Unit]
    environment: str = "imaging"
    wants_gpu: bool = False
    declared: str | None = None
    """On the job that makes the tables: a digest of the study as the user wrote it."""

    def as_json(self) -> dict[str, Any]:
        return vars(self) | {"units": [vars(unit) for unit in self.units]}

    def digest(self) -> str:
        """Changes with anything but the inputs' bytes."""
        return digest_json([self.as_json(), [describe_code(modules) for modules in self._modules()]])

    def digest_sources(self) -> str:
        return digest_json([digest_sources(modules) for modules in self._modules()])

    def _modules(self) -> list[tuple[str, ...]]:
        return sorted({unit.modules for unit in self.units})


@dataclass(frozen=True)
class Ticket:
    job: Job
    paths: ResultPaths
    store: str
    digest: str
    """The job's, as the scheduler found it; likewise `sources`."""
    sources: str

    @classmethod
    def issue(cls, job: Job, paths: ResultPaths, store: str) -> Self:
        return cls(job, paths, store, job.digest(), job.digest_sources())

    @classmethod
    def read(cls, path: Path) -> Self:
        stored = json.loads(path.read_bytes())
        job = Job(**stored["job"] | {"units": [Unit(**unit) for unit in stored["job"]["units"]]})
        return cls(job, ResultPaths(**stored["paths"]), stored["store"], stored["digest"], stored["sources"])

    def as_json(self) -> dict[str, Any]:
        return vars(self) | {"job": self.job.as_json(), "paths": vars(self.paths)}


def digest_parts(path: str, digest_file: Callable[[str], str]) -> list[str]:
    """Of each file in a folder, or of a header and its data, whatever their names."""
    return sorted(map(digest_file, source_files(path)))


def joined_digest(parts: list[str]) -> str:
    return parts[0] if len(parts) == 1 else digest_json(parts)


def digest_source(path: str, digest_file: Callable[[str], str]) -> str:
    return joined_digest(digest_parts(path, digest_file))
