"""Progress as plain lines, which read as well in a cluster's log as in a terminal."""

import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta

__keyed__ = False
# Lines come quickly at first, so that a short training has some and a long one not too many.
_FIRST_INTERVAL_S, _LAST_INTERVAL_S = 1, 10
_LINE = re.compile(r"  step ([\d,]+) of ([\d,]+)(?:, loss (\S+))?, ETA (?:(\d+) days?, )?(\d+):(\d+):(\d+)\n")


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
        interval_s = min(_LAST_INTERVAL_S, _FIRST_INTERVAL_S + (now - started) / 10)
        if done > first_step and (now - self._shown >= interval_s or done == self._total):
            self._shown = now
            left = timedelta(seconds=round((self._total - done) * (now - started) / (done - first_step)))
            shown_loss = "" if loss is None else f", loss {loss:.4f}"
            print(f"  step {done:,} of {self._total:,}{shown_loss}, ETA {left}", flush=True)


@dataclass(frozen=True)
class Reached:
    step: int
    total_steps: int
    loss: str | None
    left_s: int


def last_reached(log: str) -> Reached | None:
    """What `Progress` printed last."""
    found = _LINE.match(log, log.rfind("  step "))
    if not found:
        return None
    step, total = (int(number.replace(",", "")) for number in found.group(1, 2))
    days, hours, minutes, seconds = (int(number or 0) for number in found.group(4, 5, 6, 7))
    return Reached(step, total, found[3], ((24 * days + hours) * 60 + minutes) * 60 + seconds)
