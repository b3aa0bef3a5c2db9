"""What a job's own environment found in the store. The scheduler's may have other libraries, and so other keys."""

from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

from prostaflow.engine.files import read_json, write_json
from prostaflow.engine.paths import WorkPaths

_MARK_BYTES = 32


@dataclass(frozen=True)
class Lookup:
    is_stored: bool = False
    """The store has all of its results, so it needs no GPU."""
    checkpoint: str | None = None
    """Where its training saves its state."""
    mark: str | None = None
    """The checkpoint's, when it was looked up."""
    is_hopeless: bool = False
    """It has failed in a way that no retry would change."""

    @classmethod
    def read(cls, paths: WorkPaths, job: str) -> Self:
        return cls(**read_json(Path(paths.lookup(job))) or {})

    def write(self, paths: WorkPaths, job: str) -> None:
        write_json(Path(paths.lookup(job)), asdict(self))


def checkpoint_mark(checkpoint: str | None) -> str | None:
    """Changes when a training gets further: a checkpoint starts with its digest. None where there is none."""
    if checkpoint:
        with suppress(OSError), open(checkpoint, "rb") as file:
            return file.read(_MARK_BYTES).hex()
    return None
