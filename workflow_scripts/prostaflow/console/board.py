"""The live picture of a run in a terminal."""

from collections.abc import Collection, Mapping

from rich.console import Console, Group
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Column, Table
from rich.text import Text

from prostaflow.console.wording import how_far, is_queued, is_training
from prostaflow.engine.activity import Attempt
from prostaflow.learning.progress import last_reached

_BAR_WIDTH, _LEAST_WIDTH_WITH_BARS, _LEAST_NAME_WIDTH = 16, 80, 18
# The stages, the last line, and room to spare.
_OTHER_LINES = 9


class Board:
    """While it is open, whatever is printed appears above it."""

    def __init__(self, stages: Mapping[str, set[str]]) -> None:
        self._stages, self._console = stages, Console(soft_wrap=True)
        self._live = Live(console=self._console, auto_refresh=False, transient=True, vertical_overflow="crop")
        self._live.start()

    def close(self) -> None:
        self._live.stop()

    def draw(self, done: set[str], failed: Collection[str], going: Mapping[Attempt, str], last_line: str) -> None:
        """`going` has what each attempt has printed."""
        rows: list[tuple[str, float, str]] = []
        for stage, jobs in self._stages.items():
            its_own = {attempt: printed for attempt, printed in going.items() if attempt.job in jobs}
            running = {attempt: printed for attempt, printed in its_own.items() if not is_queued(attempt, printed)}
            counts = {"running": len(running), "queued": len(its_own) - len(running), "failed": len(jobs & {*failed})}
            words = [f"{len(jobs & done)} of {len(jobs)}", *(f"{n} {what}" for what, n in counts.items() if n)]
            rows.append((stage, len(jobs & done) / len(jobs), ", ".join(words)))
            trainings = [_training_row(*each) for each in running.items() if is_training(each[0].job)]
            rows += trainings[: max(1, self._console.height - _OTHER_LINES)]
        self._live.update(Group(self._table(rows), Text(last_line, "dim")), refresh=True)

    def _table(self, rows: list[tuple[str, float, str]]) -> Table:
        has_bars = self._console.width >= _LEAST_WIDTH_WITH_BARS
        name_width = min(max(len(name) for name, _, _ in rows), max(_LEAST_NAME_WIDTH, self._console.width * 2 // 5))
        bar_columns = [Column(width=_BAR_WIDTH)] if has_bars else []
        columns = [Column(width=name_width, no_wrap=True), *bar_columns, Column(ratio=1, no_wrap=True)]
        table = Table.grid(*columns, padding=(0, 2), expand=True)
        for name, share, words in rows:
            bars = [ProgressBar(total=1, completed=share, complete_style="cyan")] if has_bars else []
            table.add_row(Text(name), *bars, Text(words))
        return table


def _training_row(attempt: Attempt, printed: str) -> tuple[str, float, str]:
    reached = last_reached(printed)
    share = reached.step / reached.total_steps if reached else 0
    return f"  {attempt.job.removeprefix('train/')}", share, how_far(attempt, printed)
