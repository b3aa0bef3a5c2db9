"""Whether a job's results still hold, judged by content. Snakemake's own checks miss too much to rely on."""

import os
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from prostaflow.store.digest_cache import DigestCache
from prostaflow.store.objects import Objects
from prostaflow.study.paths import ResultPaths
from prostaflow.study.receipts import Receipt
from prostaflow.study.tickets import digest_parts

NOT_RUN = "it has not run"
REPLANNED = "its cases, settings, code or libraries changed"
_FOLDER_MARK = ".snakemake_timestamp"


class Results:
    """A study's results as they are on disk."""

    def __init__(self, paths: ResultPaths) -> None:
        self._paths = paths
        self._cache = DigestCache(Path(paths.digest_cache))
        self.digests = cache(self._digests_or_none)

    def receipt(self, job: str) -> Receipt | None:
        return Receipt.read(Path(self._paths.receipt(job)))

    def why_stale(self, job: str, job_digest: str) -> str | None:
        receipt = self.receipt(job)
        if receipt is None:
            return NOT_RUN
        if receipt.ticket != job_digest:
            return REPLANNED
        for path, digests in receipt.files.items():
            if self.digests(path) != digests:
                return f"{path} {'is missing' if self.digests(path) is None else 'changed'}"
        return None

    def remember_digests(self) -> None:
        self._cache.save()

    def withdraw_all_but(self, kept_jobs: Iterable[str], objects: Objects) -> None:
        """Remove other jobs' results, lest they pass for current. A file that the store cannot give back stays."""
        kept = {Path(self._paths.receipt(job)) for job in kept_jobs}
        for path in set(Path(self._paths.receipts).rglob("*.json")) - kept:
            if receipt := Receipt.read(path):
                for output in filter(self._is_result, receipt.outputs):
                    if self.digests(output) == receipt.files[output] and objects.holds(receipt.files[output][0]):
                        self._remove(Path(output))
            self._remove(path)

    def _digests_or_none(self, path: str) -> list[str] | None:
        try:
            return digest_parts(path, self._cache.digest)
        except OSError:  # the job will say what is wrong
            return None

    def _is_result(self, path: str) -> bool:
        return Path(os.path.normpath(path)).is_relative_to(self._paths.root)

    def _remove(self, path: Path) -> None:
        path.unlink(missing_ok=True)
        for folder in path.parents:
            if folder == Path(self._paths.root) or not folder.is_dir() or set(os.listdir(folder)) - {_FOLDER_MARK}:
                break
            (folder / _FOLDER_MARK).unlink(missing_ok=True)
            folder.rmdir()
