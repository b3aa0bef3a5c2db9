"""Whether a job's results still hold, judged by content. Snakemake's own checks miss too much to rely on."""

import os
from contextlib import suppress
from functools import cache
from pathlib import Path

from prostaflow.engine.digest_cache import DigestCache
from prostaflow.engine.paths import WorkPaths
from prostaflow.engine.receipts import Receipt
from prostaflow.engine.sources import digest_parts, source_files
from prostaflow.engine.store import Store
from prostaflow.engine.verdicts import Verdicts
from prostaflow.errors import UserError

NOT_RUN = "it has not run"
REPLANNED = "its cases, settings, code or libraries changed"


class Results:
    """A study's results as they are on disk."""

    def __init__(self, paths: WorkPaths, store: str) -> None:
        self.paths, self.store_path, self.store = paths, store, Store(Path(store))
        self._cache = DigestCache(Path(paths.planning("digests.json")))
        self._verdicts = Verdicts(Path(paths.planning("current")), self._cache.signatures)
        self.digest, self._source_files = cache(self._cache.digest), cache(source_files)

    def digests_read(self, path: str) -> list[str]:
        """As a step that reads `path` would find them."""
        return digest_parts(path, self.digest, self._source_files)

    def receipt(self, job: str) -> Receipt | None:
        return Receipt.read(Path(self.paths.receipt(job)))

    def why_stale(self, job: str, job_digest: str) -> str | None:
        if self._verdicts.holds(job, planned := f"{job_digest} {self.store_path}"):
            return None
        receipt = self.receipt(job)
        if receipt is None:
            return NOT_RUN
        if receipt.ticket != job_digest:
            return REPLANNED
        if why := self._why_other_files(receipt):
            return why
        records = ((entry.key, entry.generation) for entry in receipt.entries)
        stored = self.store.places(records, receipt.outputs.values())
        if not all(map(os.path.exists, stored)):
            return f"the store {self.store_path} does not hold it"
        read = {path: self._source_files(path) for path in receipt.files if path not in receipt.outputs}
        sources = {path: files for path, files in read.items() if files != [path]}
        files = [self.paths.receipt(job), *(path for path in receipt.files if path not in sources), *stored]
        with suppress(FileNotFoundError):  # a run has begun to make it again
            self._verdicts.add(job, planned, files, sources)
        return None

    def remember(self) -> None:
        """So that the next look at these results reads only what has been touched since."""
        self._cache.save()
        self._verdicts.save()

    def _why_other_files(self, receipt: Receipt) -> str | None:
        for path, digests in receipt.files.items():
            try:
                if ([self.digest(path)] if path in receipt.outputs else self.digests_read(path)) != digests:
                    return f"{path} changed"
            except (OSError, UserError):
                return f"{path} is missing"
        return None
