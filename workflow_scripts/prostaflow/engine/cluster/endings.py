"""Which submitted jobs have ended, and how. A job whose end goes unnoticed would hang the run for ever."""

import re
import sys
import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from prostaflow.engine.cluster.slurm import ask

COMPLETED, VANISHED, NEVER_STARTS = "COMPLETED", "VANISHED", "NEVER_STARTS"
_ENDED = {
    COMPLETED: "",
    "BOOT_FAIL": "its node did not start",
    "CANCELLED": "it was cancelled",
    "DEADLINE": "it missed its deadline",
    "FAILED": "it stopped with an error, or before its time limit",
    "LAUNCH_FAILED": "it could not be started on its node",
    "NODE_FAIL": "its node failed",
    "OUT_OF_MEMORY": "it ran out of memory",
    "PREEMPTED": "it was pre-empted",
    "RECONFIG_FAIL": "its node could not be configured",
    "REVOKED": "another cluster took it",
    "TIMEOUT": "it reached its time limit",
}
# Slurm keeps these in its queue until someone steps in.
_HELD = ("REQUEUE_HOLD", "SPECIAL_EXIT", "RESV_DEL_HOLD")
_HELD_REASON = re.compile("requeued.held|JobHoldMaxRequeue", re.IGNORECASE)
_IMPOSSIBLE_REASON = re.compile(
    "PartitionTimeLimit|PartitionConfig|BadConstraints|InvalidQOS|MaxMemPerLimit|AccountNotAllowed|QOSNotAllowed"
    r"|(QOS|Assoc)Max\w*Per(Job|Node)(Limit)?$|QOSMin"
)
# How long a job may be missing from the queue: if the accounts lack it too, and if they still call it running.
_UNLISTED_S, _UNACCOUNTED_S = 30, 600
_SILENCE_WARNING_S = 600

# What follows a failure. To continue is to try again without using up a retry.
Next = Literal["retry", "continue", "give up"]


@dataclass(frozen=True)
class Ending:
    state: str
    why: str

    @property
    def wants_a_counted_retry(self) -> bool:
        """Even with progress: a retry has more memory, and someone who cancels a job again and again means it."""
        return self.state in ("OUT_OF_MEMORY", "CANCELLED")


class Watcher:
    """Of the jobs with one name. The queue has the last word, and the accounts know what it has forgotten."""

    def __init__(self, name: str, uses_accounts: bool = True, clock: Callable[[], float] = time.monotonic) -> None:
        self._name, self._uses_accounts, self._clock = name, uses_accounts, clock
        self._missing_since: dict[str, float] = {}
        self._last_answer = clock()

    def endings(self, ids: Sequence[str], clusters: Collection[str] = ()) -> dict[str, Ending]:
        where = [f"--clusters={','.join(clusters)}"] if clusters else []
        queue = self._queue(where)
        accounts = self._accounts() if self._uses_accounts and not set(ids) <= set(queue or ()) else None
        self._warn_of_silence(queue is None and accounts is None)
        found = {}
        for job in ids:
            if queue and job in queue:
                self._missing_since.pop(job, None)
                ending = _ended(queue[job][0]) or _stuck(job, *queue[job], where)
            else:
                state = (accounts or {}).get(job)
                ending = _ended(state) or (None if queue is None else self._vanished(job, state))
            if ending:
                found[job] = ending
        return found

    def _queue(self, where: list[str]) -> dict[str, tuple[str, str]] | None:
        options = ["--format=%i|%T|%r", "--states=all", "--noheader", "--all", "--array", *where]
        rows = ask("squeue", *options, "--name", self._name)
        return None if rows is None else {row[0]: (row[1], "".join(row[2:])) for row in rows}

    def _accounts(self) -> dict[str, str] | None:
        since = f"{datetime.now() - timedelta(days=2):%Y-%m-%dT%H:00}"
        options = ["-X", "--parsable2", "--clusters", "all", "--noheader", "--format=JobIdRaw,State"]
        rows = ask("sacct", *options, "--starttime", since, "--endtime", "now", "--name", self._name)
        return None if rows is None else {row[0]: row[1] for row in rows}

    def _vanished(self, job: str, accounted_state: str | None) -> Ending | None:
        missing_s = self._clock() - self._missing_since.setdefault(job, self._clock())
        if missing_s < (_UNACCOUNTED_S if accounted_state else _UNLISTED_S):
            return None
        return Ending(VANISHED, "it left the queue, and Slurm does not say how")

    def _warn_of_silence(self, is_silent: bool) -> None:
        if is_silent and self._clock() - self._last_answer < _SILENCE_WARNING_S:
            return
        if is_silent:
            print("Neither squeue nor sacct answers. Still waiting; Ctrl-C stops the run.", file=sys.stderr, flush=True)
        self._last_answer = self._clock()


def _ended(state: str | None) -> Ending | None:
    word = re.split(r"[\s+]", state or "")[0]  # sacct says `CANCELLED by 1000`
    return Ending(word, _ENDED[word]) if word in _ENDED else None


def _stuck(job: str, state: str, reason: str, where: list[str]) -> Ending | None:
    """Such a job is taken out of the queue."""
    if state in _HELD or (state == "PENDING" and _HELD_REASON.search(reason)):
        ending = Ending("HELD", f"Slurm holds it ({reason or state})")
    elif state == "PENDING" and _IMPOSSIBLE_REASON.match(reason):
        remedy = "Check the profile's partitions, account and `max_runtime` against the site's limits"
        ending = Ending(NEVER_STARTS, f"it can never start ({reason}). {remedy}")
    else:
        return None
    ask("scancel", *where, job)
    return ending
