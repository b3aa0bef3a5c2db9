"""Trials start up side by side, and then each has the machine to itself while it is timed."""

import fcntl
import time
from pathlib import Path


class Clock:
    """The first epoch counts as start-up. A trial's turn lasts until its process ends."""

    def __init__(self) -> None:
        self._lock = Path("turn").open("w")  # noqa: SIM115
        fcntl.flock(self._lock, fcntl.LOCK_SH)
        self.ready = 0.0
        self.ends: list[float] = []

    def end_epoch(self) -> None:
        if not self.ends:
            self.ready = time.time()
            fcntl.flock(self._lock, fcntl.LOCK_EX)
        self.ends.append(time.time())
