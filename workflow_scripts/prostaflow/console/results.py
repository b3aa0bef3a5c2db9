"""The summary table, cut down to the terminal's width."""

import os
import re
import shutil
import textwrap
from collections.abc import Mapping, Sequence
from pathlib import Path

from prostaflow.study.paths import ResultPaths

_WIDEST, _GAP = 100, "  "
# The starts of the headings of the columns to do without, in this order.
_SPARE = ("HD mm", "ASSD", "RAVD", "Surface Dice", "Repeat SD", "HD95")
_SPARE_IF_CONSTANT = ("Setup", "Tested on")
_LEFT_ALIGNED = ("Model", "Setup", "Tested on", "Region")


def show_results(paths: ResultPaths) -> None:
    """If the study has its tables."""
    summary = Path(paths.table("summary.md"))
    if not (os.path.exists(paths.receipt("aggregate")) and summary.exists()):
        return
    width = min(_WIDEST, shutil.get_terminal_size((_WIDEST, 0)).columns)
    print("", *fitted(summary.read_text(encoding="utf-8"), width), sep="\n")
    if os.path.exists(paths.receipt("report")):
        print(f"Start with {paths.report}", flush=True)
    else:
        print(f"All results are in {paths.root}", flush=True)


def fitted(markdown: str, width: int) -> list[str]:
    """The cells and notes are summary.md's own, so the two never disagree. No cell is cut."""
    table, _, notes = markdown.partition("\n\n")
    header, _, *rows = ([cell.strip() for cell in line[2:-2].split(" | ")] for line in table.splitlines())
    columns = {heading: [row[number] for row in rows] for number, heading in enumerate(header)}
    spare = [heading for start in _SPARE for heading in header if heading.startswith(start)]
    spare += [heading for heading in _SPARE_IF_CONSTANT if len(set(columns[heading])) == 1]
    if set(columns["Failed"]) == {"0"}:
        spare.append("Failed")
    while spare and len(_lines(columns)[0]) > width:
        del columns[spare.pop(0)]
    sentences = re.split(r"\n|(?<=\.) (?=[A-Z])", notes)
    return _lines(columns) + [line for sentence in sentences for line in textwrap.wrap(sentence, width)]


def _lines(columns: Mapping[str, Sequence[str]]) -> list[str]:
    padded = []
    for heading, cells in columns.items():
        pad = str.ljust if heading in _LEFT_ALIGNED else str.rjust
        width = max(map(len, [heading, *cells]))
        padded.append([pad(cell, width) for cell in (heading, *cells)])
    return [_GAP.join(cells) for cells in zip(*padded, strict=True)]
