"""Whether a job's results still hold, judged by content. Snakemake's own checks miss too much to rely on."""

from functools import cache
from pathlib import Path

from prostaflow.errors import UserError
from prostaflow.imaging.sources import source_files
from prostaflow.store.digest_cache import DigestCache
from prostaflow.store.store import Store
from prostaflow.study.paths import ResultPaths
from prostaflow.study.receipts import Receipt

NOT_RUN = "it has not run"
REPLANNED = "its cases, settings, code or libraries changed"


class Results:
    """A study's results as they are on disk."""

    def __init__(self, paths: ResultPaths, store: str) -> None:
        self._paths, self._store_path, self._store = paths, store, Store(Path(store))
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
        if self._store.lacks(((entry.key, entry.generation) for entry in receipt.entries), receipt.outputs.values()):
            return f"the store {self._store_path} does not hold it"
        return None

    def remember_digests(self) -> None:
        self._cache.save()
