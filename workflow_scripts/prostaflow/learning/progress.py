"""Progress as plain lines, which read as well in a cluster's log as in a terminal."""

import time
from collections.abc import Callable
from datetime import timedelta

__keyed__ = False
_INTERVAL_S = 10


class Progress:
    def __init__(self, total_steps: int, clock: Callable[[], float] = time.monotonic) -> None:
        self._total, self._clock = total_steps, clock
        self._first: tuple[int, float] | None = None
        self._shown = clock()

    def __call__(self, done: int, loss: float | None) -> None:
        now = self._clock()
        # The first step builds the graph, so the rate is measured from its end.
        self._first = self._first or (done, now)
        first_step, started = self._first
        if done > first_step and (now - self._shown >= _INTERVAL_S or done == self._total):
            self._shown = now
            left = timedelta(seconds=round((self._total - done) * (now - started) / (done - first_step)))
            shown_loss = "" if loss is None else f", loss {loss:.4f}"
            print(f"  step {done:,} of {self._total:,}{shown_loss}, ETA {left}", flush=True)
