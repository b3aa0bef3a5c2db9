"""A table for people: Markdown that also lines up in a terminal, and LaTeX."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import isnan
from pathlib import Path

from prostaflow.imaging.tasks import Task
from prostaflow.report.csv_files import write_csv
from prostaflow.scoring.columns import Row

SYNTHETIC_NOTE = "The data are synthetic: these figures say nothing about real patients."
GIVEN_GLAND_NOTE = "The gland mask was given, so these figures are higher than a fully automatic method's."

_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "±": r"$\pm$"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "`": r"\textasciigrave{}"}
    # These would join the line break before them.
    | {character: f"{{{character}}}" for character in "[*"}
)


_ROWS_ON_A_PAGE = 35


class Bold(str):
    """A cell to emphasise."""


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    alignment: str
    """`l` or `r` for each column."""
    notes: Sequence[str] = ()

    def markdown(self) -> str:
        header, *rows = self._cells(str, "**{}**")
        widths = [max(2, *map(len, column)) for column in zip(header, *rows, strict=True)]
        layout = list(zip(widths, self.alignment, strict=True))
        rule = ["-" * (width - 1) + (":" if side == "r" else "-") for width, side in layout]
        lines = (
            " | ".join(
                cell.rjust(width) if side == "r" else cell.ljust(width)
                for cell, (width, side) in zip(cells, layout, strict=True)
            )
            for cells in (header, rule, *rows)
        )
        return "".join(f"| {line} |\n" for line in lines) + "".join(f"\n{note}" for note in self.notes) + "\n"

    def latex(self) -> str:
        header, *rows = (" & ".join(cells) + r" \\" for cells in self._cells(_escaped, r"\textbf{{{}}}"))
        caption = rf"\caption{{{_escaped(' '.join(self.notes))}}}"
        head = [r"\hline", header, r"\hline"]
        if len(rows) > _ROWS_ON_A_PAGE:
            start = [r"% Needs \usepackage{longtable}.", rf"\begin{{longtable}}{{{self.alignment}}}", rf"{caption} \\"]
            body = [*start, *head, r"\endfirsthead", *head, r"\endhead", *rows, r"\hline", r"\end{longtable}"]
        else:
            start = [r"\begin{table}", r"\centering", caption, rf"\begin{{tabular}}{{{self.alignment}}}"]
            body = [*start, *head, *rows, r"\hline", r"\end{tabular}", r"\end{table}"]
        return "\n".join([*body, ""])

    def write(self, stem: Path, records: Sequence[Row]) -> None:
        """As .md and .tex, and `records`, which hold the same figures as numbers, as .csv."""
        stem.with_suffix(".md").write_text(self.markdown(), encoding="utf-8")
        stem.with_suffix(".tex").write_text(self.latex(), encoding="utf-8")
        write_csv(stem.with_suffix(".csv"), records, decimals=4)

    def _cells(self, escape: Callable[[str], str], bold: str) -> list[list[str]]:
        return [
            [bold.format(escape(cell)) if isinstance(cell, Bold) else escape(cell) for cell in cells]
            for cells in (self.header, *self.rows)
        ]


def estimate(mean: float, deviation: float = float("nan"), decimals: int = 2) -> str:
    if isnan(mean):
        return "n/a"
    return f"{mean:z.{decimals}f}" + ("" if isnan(deviation) else f" ± {deviation:.{decimals}f}")


def caveats(task: Task, is_synthetic: bool) -> list[str]:
    notes = {GIVEN_GLAND_NOTE: task.is_given_gland, SYNTHETIC_NOTE: is_synthetic}
    return [note for note, applies in notes.items() if applies]


def _escaped(text: str) -> str:
    return re.sub("-(?=-)", "-{}", text.translate(_LATEX))  # two hyphens would become a dash
