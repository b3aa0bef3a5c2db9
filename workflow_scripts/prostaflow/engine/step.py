"""One kind of computation, declared once."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, Concatenate, get_origin

from prostaflow.engine.sources import megabytes
from prostaflow.engine.tickets import Exclusion, Unit
from prostaflow.engine.typed import Json, field_types, from_json, to_json

__keyed__ = False
# A compressed scan, unpacked and copied in floating point, on each of a job's threads.
_MB_PER_INPUT_MB = 100


@dataclass(frozen=True)
class Machine:
    """Where a job will run, as far as its size depends on that."""

    has_gpu: bool
    measured_s: Mapping[str, float]
    """What `doctor` timed there, by its name."""


@dataclass(frozen=True)
class Size:
    """Beyond what starting a job takes."""

    megabytes: float
    minutes: float

    @classmethod
    def of_scans(cls, sizes_mb: list[float]) -> "Size":
        return cls(_MB_PER_INPUT_MB * max(sizes_mb, default=0), len(sizes_mb) / 30 + sum(sizes_mb) / 200)


@dataclass
class Step[Inputs, Settings]:
    """Its module names it STEP."""

    name: str
    run: Callable[Concatenate[Inputs, Settings, Path, ...], Mapping[str, str] | None]
    """Reads `inputs` and `settings` alone, writes into the empty folder `out`, and may give its hardware to record.

    Both are frozen dataclasses. Each of the inputs' fields is a path, or a list or mapping of paths. The key covers
    what this function reaches, and nothing else of this declaration.
    """
    size: Callable[[Inputs, Settings, Machine], Size] | None = None
    """Without it, a unit's size follows from that of its inputs."""
    framework: Callable[[Settings], list[str]] | None = None
    """The modules that it imports by name, the last of which names its environment."""
    resumes: bool = False
    """`run` also takes the path of its `checkpoint`."""
    _last_settings: tuple[Settings, Json] | None = field(default=None, init=False)

    def unit(
        self,
        inputs: Inputs,
        settings: Settings,
        outputs: dict[str, str],
        label: str = "",
        exclusion: Exclusion | None = None,
    ) -> Unit:
        """`outputs` says where each file or folder that it writes belongs, by its name."""
        if self._last_settings is None or self._last_settings[0] is not settings:  # a job's cases mostly share theirs
            self._last_settings = settings, to_json(settings)
        imports = self.framework(settings) if self.framework else []
        return Unit(
            self.name, self.run.__module__, _by_role(inputs), self._last_settings[1], outputs, label, imports, exclusion
        )

    def arguments(self, unit: Unit) -> tuple[Inputs, Settings]:
        types = field_types(self.run)
        return from_roles(types["inputs"], unit.inputs), from_json(types["settings"], unit.settings)

    def size_of(self, unit: Unit, machine: Machine) -> Size:
        if self.size:
            return self.size(*self.arguments(unit), machine)
        return Size.of_scans(list(map(megabytes, unit.inputs.values())))


@dataclass(frozen=True)
class Nothing:
    """The inputs or the settings of a step that has none."""


def step_of(unit: Unit) -> Step[Any, Any]:
    step: Step[Any, Any] = import_module(unit.module).STEP
    return step


@cache
def _role(field_name: str) -> str:
    return field_name.replace("_", " ")


def _by_role(inputs: object) -> dict[str, str]:
    """A list's paths have the roles `name/0`, `name/1` and so on."""
    paths = {}
    for name, value in vars(inputs).items():
        if isinstance(value, str):
            paths[_role(name)] = value
        elif value is not None:
            role = _role(name)
            paths |= {
                f"{role}/{key}": path for key, path in (value.items() if isinstance(value, dict) else enumerate(value))
            }
    return paths


def from_roles(kind: Any, paths: Mapping[str, str]) -> Any:
    values: dict[str, object] = {}
    for name, field_type in field_types(kind).items():
        prefix = f"{_role(name)}/"
        below = {role.removeprefix(prefix): paths[role] for role in sorted(paths) if role.startswith(prefix)}
        if get_origin(field_type) is list:
            values[name] = [below[str(number)] for number in range(len(below))]
        else:
            values[name] = below if get_origin(field_type) is dict else paths.get(_role(name))
    return kind(**values)
