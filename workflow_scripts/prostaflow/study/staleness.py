"""Whether a job's results still hold, judged by content. Snakemake's own checks miss too much to rely on."""

import os
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from prostaflow.store.digest_cache import DigestCache
from prostaflow.store.files import read_json
from prostaflow.store.objects import Objects
from prostaflow.study.paths import ResultPaths
from prostaflow.study.tickets import RECEIPT_FORMAT, digest_source


def read_receipt(path: Path) -> dict[str, Any] | None:
    receipt = read_json(path)
    is_whole = isinstance(receipt, dict) and receipt.keys() >= {"format", "ticket", "inputs", "outputs"}
    return receipt if is_whole and receipt["format"] == RECEIPT_FORMAT else None


class Results:
    """A study's results as they are on disk."""

    def __init__(self, paths: ResultPaths) -> None:
        self._paths = paths
        self._digests = DigestCache(Path(paths.digest_cache))
        self._digest = cache(self._digest_or_none)

    def why_stale(self, job: str, ticket_digest: str) -> str | None:
        receipt = read_receipt(Path(self._paths.receipt(job)))
        if receipt is None:
            return "it has not run"
        if receipt["ticket"] != ticket_digest:
            return "its cases, settings, code or libraries changed"
        for path, digest in (receipt["inputs"] | receipt["outputs"]).items():
            if self._digest(path) != digest:
                return f"{path} {'changed' if self._digest(path) else 'is missing'}"
        return None

    def remember_digests(self) -> None:
        self._digests.save()

    def withdraw_all_but(self, kept_jobs: Iterable[str], objects: Objects) -> None:
        """Remove other jobs' results, lest they pass for current. A file that the store cannot give back stays."""
        kept = {Path(self._paths.receipt(job)) for job in kept_jobs}
        for path in set(Path(self._paths.receipts).rglob("*.json")) - kept:
            receipt = read_receipt(path)
            for output, digest in receipt["outputs"].items() if receipt else ():
                if self._is_result(output) and self._digest(output) == digest and objects.holds(digest):
                    self._remove(Path(output))
            self._remove(path)

    def _digest_or_none(self, path: str) -> str | None:
        try:
            return digest_source(path, self._digests.digest)
        except OSError:  # the job will say what is wrong
            return None

    def _is_result(self, path: str) -> bool:
        return Path(os.path.normpath(path)).is_relative_to(self._paths.root)

    def _remove(self, path: Path) -> None:
        path.unlink()
        for folder in path.parents:
            if folder == Path(self._paths.root) or set(os.listdir(folder)) - {".snakemake_timestamp"}:
                break
            with suppress(FileNotFoundError):
                (folder / ".snakemake_timestamp").unlink()
            folder.rmdir()
