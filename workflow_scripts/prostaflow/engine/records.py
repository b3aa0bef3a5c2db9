"""What each key computed. Records are never changed, and need no lock, so they are safe on NFS."""

import json
import os
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from prostaflow.engine.files import children, digest_json, read_sealed, rename, sealed, unique_sibling
from prostaflow.engine.typed import Json
from prostaflow.errors import UserError

FORMAT = 1
_FILE = "record.json"
# Beside each record whose users all leave claims, which those of release 0.1.0 do not.
_TRACKED = "tracked"


@dataclass(frozen=True)
class Record:
    request: Json
    """All that the key covers."""
    outputs: dict[str, str]
    """Each file's digest, by its name."""
    facts: Json
    """Hardware, threads and duration: recorded, not keyed. The stored format has this name."""
    generation: int = 0
    """A record supersedes those of its key with lower numbers."""

    @property
    def key(self) -> str:
        return digest_json(self.request)


class Records:
    def __init__(self, root: Path) -> None:
        self._root = root

    def path(self, key: str, generation: int) -> Path:
        return self.folder(key) / str(generation) / _FILE

    def next_generation(self, key: str) -> int:
        folder = self.folder(key)
        names = os.listdir(folder) if folder.is_dir() else []
        return 1 + max((int(name) for name in names if name.isdecimal()), default=-1)

    def read(self, key: str, generation: int) -> Record | None:
        """None where the record is missing or damaged."""
        if not (stored := read_sealed(self.path(key, generation))):
            return None
        if stored.pop("format") > FORMAT:
            raise UserError(
                f"{self.path(key, generation)} was written by a newer prostaflow. Upgrade to use this store."
            )
        record = Record(**stored)
        return record if (record.key, record.generation) == (key, generation) else None

    def every(self) -> Iterator[Record]:
        for path in sorted(self._root.glob(f"records/*/*/[0-9]*/{_FILE}")):
            if path.parent.name.isdecimal() and (record := self.read(path.parents[1].name, int(path.parent.name))):
                yield record

    def every_or_fail(self) -> Iterator[Record]:
        """For removing: a folder that cannot be read is an error, as its records may need any object."""
        for key in (key for group in children(self._root / "records") for key in children(group)):
            generations = (int(folder.name) for folder in children(key) if folder.name.isdecimal())
            yield from filter(None, (self.read(key.name, generation) for generation in generations))

    def folder(self, key: str) -> Path:
        return self._root / "records" / key[:2] / key

    def is_tracked(self, record: Record) -> bool:
        return self.path(record.key, record.generation).with_name(_TRACKED).exists()

    def add(self, record: Record) -> Record:
        """Give the record that stands: this one, or that of a process that finished first."""
        while not self._publish(record):
            if winner := self.read(record.key, record.generation):
                return winner
            record = replace(record, generation=record.generation + 1)
        return record

    def _publish(self, record: Record) -> bool:
        folder = self.path(record.key, record.generation).parent
        draft = unique_sibling(folder)
        draft.mkdir(parents=True, exist_ok=True)
        try:
            with (draft / _FILE).open("w") as file:
                file.write(json.dumps(sealed({"format": FORMAT, **vars(record)}), indent=1))
                file.flush()
                os.fsync(file.fileno())
            (draft / _TRACKED).touch()
            # A folder cannot be renamed over one that has content, so the first writer wins.
            rename(draft, folder)
        except OSError:
            shutil.rmtree(draft, ignore_errors=True)
            if not folder.exists():
                raise
            return False
        return True
