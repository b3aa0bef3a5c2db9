"""What the scheduler hands a job: its units, and where to keep and report their results."""

import json
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from prostaflow.engine.code import describe_code, digest_sources
from prostaflow.engine.files import digest_json, replacing
from prostaflow.engine.paths import WorkPaths
from prostaflow.engine.typed import Json
from prostaflow.errors import UserError

__keyed__ = False
# The environment of every job that loads no framework.
PLAIN_ENVIRONMENT = "imaging"


@dataclass(frozen=True)
class Exclusion:
    """An earlier job writes which cases a unit must do without. Only their content shows that, so the plan cannot."""

    file: str
    entry: str
    """The key under which the file lists this unit's."""
    cases: list[str]
    """Those of the unit's lists of inputs, in their order."""
    other_cases: dict[str, list[str]] = field(default_factory=dict)
    """For a list of inputs that has cases of its own, by its role."""


@dataclass(frozen=True)
class Unit:
    """One entry of the store: a step on one case or run. `Step.unit` makes it."""

    step: str
    module: str
    inputs: dict[str, str]
    """Paths by role."""
    settings: Json
    outputs: dict[str, str]
    label: str = ""
    """For messages only."""
    imports: list[str] = field(default_factory=list)
    exclusion: Exclusion | None = None
    kept_record: tuple[str, int] | None = None
    """By key and generation: what other code made with these settings. It is used if it had the same inputs too."""

    def without_excluded(self) -> "Unit":
        """As if the plan had left the excluded cases out."""
        if self.exclusion is None:
            return self
        excluded = set(json.loads(Path(self.exclusion.file).read_bytes())[self.exclusion.entry])
        if excluded.issuperset(self.exclusion.cases):
            raise UserError("each of its training cases is the same scan as a tested one. Train on other scans.")
        inputs, counts = {}, Counter[str]()
        for role, path in sorted(self.inputs.items(), key=lambda item: (len(item[0]), item[0])):
            name, _, number = role.partition("/")
            if not number:
                inputs[role] = path
            elif self.exclusion.other_cases.get(name, self.exclusion.cases)[int(number)] not in excluded:
                inputs[f"{name}/{counts[name]}"] = path
                counts[name] += 1
        return replace(self, inputs=inputs, exclusion=None)

    @property
    def code(self) -> tuple[str, ...]:
        return (f"{self.module}:run", *self.imports)

    def request(self, digest_input: Callable[[str], str]) -> Json:
        """All that the unit's key covers."""
        inputs = {role: digest_input(path) for role, path in self.inputs.items()}
        asked = {"step": self.step, "inputs": inputs, "settings": self.settings, "code": list(self.code)}
        return asked | vars(describe_code(self.code))


@dataclass(frozen=True)
class Job:
    name: str
    """Its rule, then its wildcards: train/MODEL/SETUP/foldK."""
    needs: list[str]
    """The jobs that must finish first."""
    units: list[Unit]
    wants_gpu: bool = False
    is_final: bool = False
    """Its results sum up the study. They are the default targets, and are withdrawn as soon as they are outdated."""
    is_brief: bool = False
    """Starting takes so much of its time that several such jobs should run side by side, on one thread each."""
    declared: str | None = None
    """On the job that makes the tables: a digest of the study as the user wrote it."""

    @property
    def environment(self) -> str:
        return self.units[0].imports[-1] if self.units and self.units[0].imports else PLAIN_ENVIRONMENT

    def as_json(self) -> Json:
        """Settings that units share are written once."""
        settings = {id(unit.settings): unit.settings for unit in self.units}
        place = {identity: number for number, identity in enumerate(settings)}
        units = [
            vars(unit) | {"settings": place[id(unit.settings)], "exclusion": unit.exclusion and vars(unit.exclusion)}
            for unit in self.units
        ]
        return vars(self) | {"units": units, "settings": list(settings.values())}

    @classmethod
    def from_json(cls, stored: Json) -> Self:
        settings = stored.pop("settings")
        for unit in stored["units"]:
            unit |= {
                "settings": settings[unit["settings"]],
                "exclusion": unit["exclusion"] and Exclusion(**unit["exclusion"]),
            }
        stored["units"] = [Unit(**unit) for unit in stored["units"]]
        return cls(**stored)

    def digest(self) -> str:
        """Changes with anything but the inputs' bytes."""
        return digest_json([self.as_json(), [vars(describe_code(code)) for code in self._code()]])

    def digest_sources(self) -> str:
        return digest_json(list(map(digest_sources, self._code())))

    def _code(self) -> list[tuple[str, ...]]:
        return sorted({unit.code for unit in self.units})


@dataclass(frozen=True)
class Ticket:
    job: Job
    paths: WorkPaths
    store: str
    digest: str
    """The job's, as the scheduler found it; likewise `sources`."""
    sources: str

    @classmethod
    def issue(cls, job: Job, paths: WorkPaths, store: str) -> Self:
        return cls(job, paths, store, job.digest(), job.digest_sources())

    @classmethod
    def read(cls, path: Path) -> Self:
        heading, job, _ = map(json.loads, path.read_bytes().splitlines())
        return cls(Job.from_json(job), WorkPaths(**heading.pop("paths")), **heading)

    def write(self, path: Path) -> None:
        """The time makes each differ, as Snakemake ignores a newer input that has the same checksum."""
        with replacing(path) as draft:
            draft.write_text(f"{self._heading()}{json.dumps(self.job.as_json())}\n{time.time()}\n")

    def is_at(self, path: Path) -> bool:
        with suppress(FileNotFoundError), path.open() as file:
            return file.readline() == self._heading()
        return False

    def _heading(self) -> str:
        """Its first line, whose digest stands for the job."""
        heading = {"paths": vars(self.paths), "store": self.store, "digest": self.digest, "sources": self.sources}
        return json.dumps(heading) + "\n"
