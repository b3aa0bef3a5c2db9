"""Jobs that were found current, each with all that this rested on. While none of that is touched, it still is."""

import hashlib
from collections.abc import Mapping
from itertools import chain
from pathlib import Path

from prostaflow.engine.digest_cache import Signatures
from prostaflow.engine.files import read_json, write_json
from prostaflow.engine.sources import source_files
from prostaflow.errors import UserError


class Verdicts:
    """They spare reading the receipts, which is most of the time that planning a large study takes."""

    def __init__(self, folder: Path, signatures: Signatures) -> None:
        self._folder, self._signatures = folder, signatures
        self._new: dict[str, tuple[list[str], list[str], str]] = {}

    def holds(self, job: str, planned: str) -> bool:
        """`planned` stands for the job and its store, here and below."""
        try:
            files, sources, state = read_json(self._path(job)) or ([], [], None)
            return bool(state == self._state(planned, [*files, *chain(*map(source_files, sources))]))
        except (OSError, UserError):
            return False

    def add(self, job: str, planned: str, files: list[str], sources: Mapping[str, list[str]]) -> None:
        """`sources` are folders and headers, each with the files that it was found to consist of."""
        watched = [*files, *chain(*sources.values())]
        if all(map(self._signatures.is_settled, watched)):
            self._new[job] = files, list(sources), self._state(planned, watched)

    def save(self) -> None:
        for job, verdict in self._new.items():
            write_json(self._path(job), verdict)
        self._new.clear()

    def _state(self, planned: str, files: list[str]) -> str:
        return hashlib.sha256("\n".join([planned, *map(self._signatures.__getitem__, files)]).encode()).hexdigest()

    def _path(self, job: str) -> Path:
        return self._folder / f"{job}.json"
