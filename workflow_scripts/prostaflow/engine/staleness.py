"""Whether a job's results still hold, judged by content. Snakemake's own checks miss too much to rely on."""

from functools import cache
from pathlib import Path

from prostaflow.engine.digest_cache import DigestCache
from prostaflow.engine.paths import WorkPaths
from prostaflow.engine.receipts import Receipt
from prostaflow.engine.sources import digest_parts
from prostaflow.engine.store import Store
from prostaflow.errors import UserError

NOT_RUN = "it has not run"
REPLANNED = "its cases, settings, code or libraries changed"


class Results:
    """A study's results as they are on disk."""

    def __init__(self, paths: WorkPaths, store: str) -> None:
        self.paths, self.store_path, self.store = paths, store, Store(Path(store))
        self._cache = DigestCache(Path(paths.planning("digests.json")))
        self.digest = cache(self._cache.digest)
        self.digests_read = cache(lambda path: digest_parts(path, self.digest))

    def receipt(self, job: str) -> Receipt | None:
        return Receipt.read(Path(self.paths.receipt(job)))

    def why_stale(self, job: str, job_digest: str) -> str | None:
        receipt = self.receipt(job)
        if receipt is None:
            return NOT_RUN
        if receipt.ticket != job_digest:
            return REPLANNED
        for path, digests in receipt.files.items():
            try:
                if ([self.digest(path)] if path in receipt.outputs else self.digests_read(path)) != digests:
                    return f"{path} changed"
            except (OSError, UserError):
                return f"{path} is missing"
        if self.store.lacks(((entry.key, entry.generation) for entry in receipt.entries), receipt.outputs.values()):
            return f"the store {self.store_path} does not hold it"
        return None

    def remember_digests(self) -> None:
        self._cache.save()
