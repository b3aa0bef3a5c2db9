"""What the report's figures share. Shape or position repeats what colour says, so that they also read in grey."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from prostaflow.scoring.columns import Row

Rows = Sequence[Row]
MARKERS = "osD^vPX<>*"
# Past this, a PDF holds its points as pixels.
_MANY_POINTS = 3000


def write_figure(draw: Callable[[pd.DataFrame], Figure], rows: Rows, note: str, stem: Path) -> None:
    """As .png and .pdf."""
    matplotlib.rcdefaults()  # a user's matplotlibrc must not change a result
    style = {"text.parse_math": False, "pdf.fonttype": 42}
    sns.set_theme("paper", "whitegrid", "colorblind", "DejaVu Sans", font_scale=1.05, rc=style)
    figure = draw(pd.DataFrame(list(rows))) if rows else Figure(figsize=(4, 1))
    if not figure.axes:
        figure.text(0.5, 0.4, "The study has nothing to show here.", ha="center")
    if note:
        figure.suptitle(note, fontsize=8)
    figure.savefig(stem.with_suffix(".png"), dpi=200)
    figure.set_layout_engine("none")  # it is laid out already
    figure.savefig(stem.with_suffix(".pdf"), dpi=300, metadata={"CreationDate": None})


def panels(rows: int, columns: int, width: float, height: float, **sharing: Any) -> tuple[Figure, np.ndarray]:
    figure = Figure(figsize=(width, height), layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False, **sharing)


def case_means(cases: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    """A case that every fold tests is one point."""
    scored = cases[cases["status"] != "empty_reference"]
    return scored.groupby(["model", "setup", "cohort", "case", "region"], sort=False)[columns].mean().reset_index()


def points(rows: pd.DataFrame, x: str, y: str, kind: str, kinds: Sequence[str], axes: Any) -> None:
    markers = {name: style(number)["marker"] for number, name in enumerate(kinds)}
    order = {
        "palette": {name: style(number)["color"] for number, name in enumerate(kinds)},
        "hue_order": kinds,
        "style_order": kinds,
        "rasterized": len(rows) > _MANY_POINTS,
    }
    if len(rows):
        sns.scatterplot(
            rows, x=x, y=y, hue=kind, style=kind, markers=markers, s=18, alpha=0.85, zorder=3, ax=axes, **order
        )


def one_legend(figure: Figure, title: str) -> None:
    """One for the figure, in place of one a panel."""
    entries: Row = {}
    for axes in figure.axes:
        if legend := axes.get_legend():
            entries |= dict(zip((text.get_text() for text in legend.get_texts()), legend.legend_handles, strict=True))
            legend.remove()
    if entries:
        figure.legend(list(entries.values()), list(entries), title=title, loc="outside right upper", frameon=False)


def style(number: int) -> Row:
    """Of the nth kind, as `points` draws it."""
    return {"color": f"C{number}", "marker": MARKERS[number % len(MARKERS)]}


def draw_means(rows: pd.DataFrame, place: Any, number: int, axes: Any, **options: Any) -> None:
    """Each row's `mean` at its place, with its interval from `low` to `high`."""
    errors = np.nan_to_num([rows["mean"] - rows["low"], rows["high"] - rows["mean"]]).clip(0)
    if label := options.pop("label", None):
        axes.plot([], [], label=label, markersize=4, linewidth=1, **style(number))  # a bar's own entry has no marker
    if options.pop("sideways", False):
        axes.errorbar(rows["mean"], place, xerr=errors, markersize=4, linewidth=1, **style(number) | options)
    else:
        axes.errorbar(place, rows["mean"], yerr=errors, markersize=4, linewidth=1, **style(number) | options)
