"""What a job leaves among the results: which files it read and wrote, and which records of the store it used."""

import os
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Self

from prostaflow.engine.files import files_in, read_sealed, sealed, write_json
from prostaflow.engine.paths import WorkPaths
from prostaflow.engine.sources import source_files

FORMAT = 1


@dataclass(frozen=True)
class Entry:
    """One unit."""

    key: str
    generation: int
    inputs: dict[str, str]
    """Paths by role."""
    outputs: dict[str, str]
    """Paths by their names in the record."""
    is_kept: bool = False
    """Other code made the record, and the study keeps it."""


@dataclass(frozen=True)
class Receipt:
    job: str
    ticket: str | None
    """The digest of the job as planned; None if the code changed between the plan and the work."""
    needs: list[str]
    declared: str | None
    store: str
    files: dict[str, list[str]]
    """The digests of every input and output: several for a DICOM folder, or for a header with its data."""
    entries: list[Entry]

    @classmethod
    def read(cls, path: Path) -> Self | None:
        """None where it is missing or damaged."""
        stored = read_sealed(path)
        if not stored or stored.pop("format") != FORMAT:
            return None
        stored["entries"] = [Entry(**entry) for entry in stored["entries"]]
        return cls(**stored)

    def write(self, path: Path) -> None:
        content = {each.name: getattr(self, each.name) for each in fields(self)}
        write_json(path, sealed({"format": FORMAT, **content, "entries": list(map(vars, self.entries))}))

    @cached_property
    def outputs(self) -> dict[str, str]:
        """Each one's digest."""
        return {path: self.files[path][0] for entry in self.entries for path in entry.outputs.values()}

    def files_behind(self, path: str, working: str = "") -> list[str]:
        """Those that `files[path]` should describe. Only a header that is read brings its data file."""
        place = os.path.join(working, path)
        return [place] if path in self.outputs else source_files(place)


def receipted_jobs(paths: WorkPaths) -> set[str]:
    files = (file for file in files_in(Path(paths.receipts)) if file.suffix == ".json")
    return {file.relative_to(paths.receipts).as_posix().removesuffix(".json") for file in files}


def receipts_of(paths: WorkPaths) -> dict[str, Receipt | None]:
    """All that lie among a study's results, by job. None for one that is damaged."""
    return {job: Receipt.read(Path(paths.receipt(job))) for job in sorted(receipted_jobs(paths))}
