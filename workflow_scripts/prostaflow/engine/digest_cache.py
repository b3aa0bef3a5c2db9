"""Digests remembered between runs, so that unchanged files are not read again."""

import os
import time
from functools import cached_property
from pathlib import Path

from prostaflow.engine.files import digest_file, read_json, write_json

# A file this fresh could change again within the same tick of a coarse file system clock.
_SETTLED_NS = 2 * 10**9


def signature(path: str) -> str:
    """Changes whenever the content may have: unlike mtime, ctime cannot be set back."""
    status = os.stat(path)
    return f"{status.st_size} {status.st_ino} {status.st_mtime_ns} {status.st_ctime_ns}"


class Signatures(dict[str, str]):
    """Each file's, looked up once. One that is missing raises an OSError."""

    def __init__(self) -> None:
        self._settled_before_ns = time.time_ns() - _SETTLED_NS

    def __missing__(self, path: str) -> str:
        found = self[path] = signature(path)
        return found

    def is_settled(self, path: str) -> bool:
        """Whether it has been as it is since well before any of these files was read."""
        return int(self[path].rpartition(" ")[2]) < self._settled_before_ns


class DigestCache:
    def __init__(self, path: Path) -> None:
        self._path, self.signatures = path, Signatures()
        self._new: dict[str, list[str]] = {}

    def digest(self, path: str) -> str:
        current = self.signatures[path]
        known, digest = self._remembered.get(path, ("", ""))
        if known != current:
            digest = digest_file(path)
            if self.signatures.is_settled(path):
                self._new[path] = [current, digest]
        return digest

    def save(self) -> None:
        if self._new:
            remembered = self._remembered.items()
            kept = {path: each for path, each in remembered if path in self.signatures or os.path.exists(path)}
            write_json(self._path, kept | self._new)

    @cached_property
    def _remembered(self) -> dict[str, list[str]]:
        """By path: the signature, then the digest."""
        return read_json(self._path) or {}
