"""Following a run's jobs, for `status` and for a display."""

import atexit
import threading
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Protocol

from prostaflow.engine.activity import ActivityFile, Attempt
from prostaflow.engine.paths import WorkPaths

_INTERVAL_S = 0.5


class Display(Protocol):
    def refresh(self, attempts: Mapping[str, Attempt]) -> None: ...

    def finished(self, attempt: Attempt) -> None: ...

    def stopped(self, attempt: Attempt) -> None: ...

    def failed(self, attempt: Attempt, slurms_reason: str, will_retry: bool) -> None: ...

    def close(self, has_succeeded: bool) -> None: ...


class Monitor:
    """Snakemake's `Listener`. The lock lets the display know nothing of threads."""

    def __init__(self, paths: WorkPaths, logs: Iterable[str], display: Display | None) -> None:
        self._paths, self._display, self._file = paths, display, ActivityFile(paths)
        self._waiting = set(map(self._job_of, logs))
        self._attempts: dict[str, Attempt] = {}
        self._lock, self._has_stopped = threading.Lock(), threading.Event()
        threading.Thread(target=self._keep_refreshing, daemon=True).start()
        atexit.register(self.stop, has_succeeded=False)  # an error of Snakemake's own skips `onerror`

    def started(self, log: str) -> None:
        with self._lock:
            job = self._job_of(log)
            self._waiting.discard(job)
            self._attempts[job] = Attempt.starting(job, self._paths)

    def submitted(self, log: str, slurm_id: str) -> None:
        with self._lock:
            if attempt := self._attempts.get(self._job_of(log)):
                self._attempts[attempt.job] = replace(attempt, slurm_id=slurm_id)

    def finished(self, log: str) -> None:
        with self._lock:
            attempt = self._attempts.pop(self._job_of(log), None)
            if attempt and self._display:
                self._display.finished(attempt)

    def stopped(self, log: str) -> None:
        with self._lock:
            attempt = self._attempts.pop(self._job_of(log), None)
            if attempt and self._display:
                self._display.stopped(attempt)

    def failed(self, log: str, slurms_reason: str, will_retry: bool) -> None:
        with self._lock:
            attempt = self._attempts.pop(self._job_of(log), None)
            if attempt and will_retry:
                self._waiting.add(attempt.job)
            if attempt and self._display:
                self._display.failed(attempt, slurms_reason, will_retry)

    def stop(self, has_succeeded: bool) -> None:
        with self._lock:
            if self._has_stopped.is_set():
                return
            self._has_stopped.set()
            self._file.remove()
            if self._display:
                self._display.close(has_succeeded)

    def _keep_refreshing(self) -> None:
        while not self._has_stopped.wait(_INTERVAL_S):
            with self._lock:
                if not self._has_stopped.is_set():
                    self._file.update(self._attempts.values(), self._waiting)
                    if self._display:
                        self._display.refresh(self._attempts)

    def _job_of(self, log: str) -> str:
        before, after = self._paths.log("*").rsplit("*", 1)
        return log.removeprefix(before).removesuffix(after)
