"""Whether a job's results still hold, judged by content. Snakemake's own checks miss too much to rely on."""

import os
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from prostaflow.errors import UserError
from prostaflow.imaging.sources import source_files
from prostaflow.store.digest_cache import DigestCache
from prostaflow.store.objects import Objects
from prostaflow.study.paths import ResultPaths
from prostaflow.study.receipts import Receipt

NOT_RUN = "it has not run"
REPLANNED = "its cases, settings, code or libraries changed"
_FOLDER_MARK = ".snakemake_timestamp"


class Results:
    """A study's results as they are on disk."""

    def __init__(self, paths: ResultPaths) -> None:
        self._paths = paths
        self._cache = DigestCache(Path(paths.digest_cache))
        self.digest = cache(self._cache.digest)
        self._digests_read = cache(lambda path: sorted(map(self.digest, source_files(path))))

    def receipt(self, job: str) -> Receipt | None:
        return Receipt.read(Path(self._paths.receipt(job)))

    def why_stale(self, job: str, job_digest: str) -> str | None:
        receipt = self.receipt(job)
        if receipt is None:
            return NOT_RUN
        if receipt.ticket != job_digest:
            return REPLANNED
        for path, digests in receipt.files.items():
            try:
                if ([self.digest(path)] if path in receipt.outputs else self._digests_read(path)) != digests:
                    return f"{path} changed"
            except (OSError, UserError):
                return f"{path} is missing"
        return None

    def remember_digests(self) -> None:
        self._cache.save()

    def withdraw_all_but(self, kept_jobs: Iterable[str], objects: Objects) -> None:
        """Remove other jobs' results, lest they pass for current. A file that the store cannot give back stays."""
        kept = {Path(self._paths.receipt(job)) for job in kept_jobs}
        for path in set(Path(self._paths.receipts).rglob("*.json")) - kept:
            if receipt := Receipt.read(path):
                for output, digest in receipt.outputs.items():
                    if self._is_result(output) and self.digest(output) == digest and objects.holds(digest):
                        self._remove(Path(output))
            self._remove(path)

    def _is_result(self, path: str) -> bool:
        return os.path.isfile(path) and Path(os.path.normpath(path)).is_relative_to(self._paths.root)

    def _remove(self, path: Path) -> None:
        path.unlink(missing_ok=True)
        for folder in path.parents:
            if folder == Path(self._paths.root) or not folder.is_dir() or set(os.listdir(folder)) - {_FOLDER_MARK}:
                break
            (folder / _FOLDER_MARK).unlink(missing_ok=True)
            folder.rmdir()
