"""Digests remembered between runs, so that unchanged files are not read again."""

import os
import time
from pathlib import Path
from typing import Any

from prostaflow.engine.files import digest_file, read_json, write_json

# A file this fresh could change again within the same tick of a coarse file system clock.
_SETTLED_NS = 2 * 10**9


def signature(path: str) -> list[int]:
    """Changes whenever the content may have: unlike mtime, ctime cannot be set back."""
    status = os.stat(path)
    return [status.st_size, status.st_ino, status.st_mtime_ns, status.st_ctime_ns]


class DigestCache:
    def __init__(self, path: Path) -> None:
        self._path = path
        # By path: the signature, then the digest.
        self._remembered: dict[str, list[Any]] = read_json(path) or {}
        self._settled: dict[str, list[Any]] = {}

    def digest(self, path: str) -> str:
        now_ns, current = time.time_ns(), signature(path)
        known, digest = self._remembered.get(path, (None, ""))
        if known != current:
            digest = digest_file(path)
        if now_ns - current[-1] > _SETTLED_NS:
            self._settled[path] = [current, digest]
        return digest

    def save(self) -> None:
        if self._settled != self._remembered:
            write_json(self._path, self._settled)
