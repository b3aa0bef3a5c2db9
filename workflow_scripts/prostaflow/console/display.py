"""What a run says while it goes: a live board in a terminal, and a few plain lines anywhere."""

import os
import sys
import time
from collections.abc import Iterable, Mapping

from prostaflow.checking.problems import LOOK
from prostaflow.console.board import Board
from prostaflow.console.forecast import Forecast
from prostaflow.console.messages import cause, notices, own_error
from prostaflow.console.stages import by_stage, stage_of
from prostaflow.console.wording import counted, duration
from prostaflow.engine.activity import Attempt
from prostaflow.learning.progress import last_reached
from prostaflow.report.csv_files import read_csv
from prostaflow.study.paths import ResultPaths

_PLAIN_LINE_EVERY_S = 30 * 60
# The share of the work after which its pace says how long the rest takes.
_TELLING_SHARE = 0.2
_MOST_FAILURES_NAMED = 5


class RunDisplay:
    def __init__(self, paths: ResultPaths, forecast: Forecast) -> None:
        self._paths, self._stages = paths, by_stage(forecast.seconds)
        self._expected_s = dict(forecast.seconds)
        self._done: set[str] = set()
        self._failed: list[str] = []
        self._said: set[str] = set()
        self._started = self._last_plain_line = time.monotonic()
        print(forecast.describe(), flush=True)
        self._board = Board(self._stages) if sys.stdout.isatty() else None

    def refresh(self, attempts: Mapping[str, Attempt]) -> None:
        going = {attempt: attempt.printed() for attempt in attempts.values()}
        for attempt, printed in going.items():
            self._say_once(notices(attempt.job, printed))
        if self._board:
            self._board.draw(self._done, self._failed, going, self._times(going))
        elif time.monotonic() - self._last_plain_line > _PLAIN_LINE_EVERY_S:
            self._last_plain_line = time.monotonic()
            print(
                f"{len(self._done)} of {counted(len(self._expected_s), 'job')} done. {self._times(going)}", flush=True
            )

    def finished(self, attempt: Attempt) -> None:
        job, printed = attempt.job, attempt.printed()
        self._say_once(notices(job, printed))
        if job not in self._expected_s:  # a look-up
            return
        self._done.add(job)
        if f"{job}: 0 computed" in printed:
            self._expected_s[job] = 0  # it says nothing of the pace
        if job == "check":
            self._mention_problems()
        jobs = self._stages[stage_of(job)]
        # The results follow the last stage at once.
        if jobs <= self._done and len(self._done) < len(self._expected_s) and not self._board:
            print(f"{stage_of(job)}: {counted(len(jobs), 'job')} done, {self._elapsed()} so far.", flush=True)

    def stopped(self, attempt: Attempt) -> None:
        """The whole run was told to stop. A training says where it will resume."""
        self._say_once(own_error(attempt.printed()))

    def failed(self, attempt: Attempt, slurms_reason: str, will_retry: bool) -> None:
        printed = attempt.printed()
        self._say_once(notices(attempt.job, printed))
        if not will_retry:
            self._failed.append(attempt.job)
        lines = cause(printed, slurms_reason) + ([f"Its log is {attempt.log}"] if os.path.exists(attempt.log) else [])
        heading = f"{attempt.job} failed{', and will be tried again' if will_retry else ''}:"
        print("\n  ".join([heading, *lines]), flush=True)

    def close(self, has_succeeded: bool) -> None:
        if self._board:
            self._board.close()
        done = f"{len(self._done)} of {counted(len(self._expected_s), 'job')} done in {self._elapsed()}"
        if self._failed:
            named = ", ".join(self._failed[:_MOST_FAILURES_NAMED])
            more = len(self._failed) - _MOST_FAILURES_NAMED
            print(f"{done}. Failed: {named}{f' and {more} more' if more > 0 else ''}.")
            print("Once the cause is mended, the same command goes on from here.", flush=True)
        elif not has_succeeded:
            print(f"Stopped with {done}. The same command goes on from here.", flush=True)
        else:
            print(f"Done in {self._elapsed()}.", flush=True)

    def _say_once(self, lines: Iterable[str]) -> None:
        for line in lines:
            if line not in self._said:
                self._said.add(line)
                print(line, flush=True)

    def _mention_problems(self) -> None:
        path = self._paths.checked("problems.csv")
        if count := sum(row["severity"] == LOOK for row in read_csv(path)):
            print(f"The check found {counted(count, 'thing')} to look at: {path}", flush=True)

    def _elapsed(self) -> str:
        return duration(time.monotonic() - self._started)

    def _times(self, going: Mapping[Attempt, str]) -> str:
        """What is left follows from the pace so far, which corrects the forecast for this machine."""
        done_s, total_s = sum(self._expected_s[job] for job in self._done), sum(self._expected_s.values())
        for attempt, printed in going.items():
            if reached := last_reached(printed):
                done_s += self._expected_s[attempt.job] * reached.step / reached.total_steps
        if self._failed or done_s <= _TELLING_SHARE * total_s:
            return f"{self._elapsed()} so far."
        left_s = (time.monotonic() - self._started) * (total_s - done_s) / done_s
        return f"{self._elapsed()} so far, roughly {duration(left_s)} left."
