"""The report's figures. Shape or position repeats what colour says, so that they also read in grey."""

from collections.abc import Callable, Sequence
from math import ceil
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from prostaflow.imaging.tasks import region_title
from prostaflow.scoring.columns import Row

Rows = Sequence[Row]
_MARKERS = "osD^vPX<>*"
# Past this, a PDF holds its points as pixels.
_MANY_POINTS = 3000


def write_figure(draw: Callable[[pd.DataFrame], Figure], rows: Rows, note: str, stem: Path) -> None:
    """As .png and .pdf."""
    matplotlib.rcdefaults()  # a user's matplotlibrc must not change a result
    style = {"text.parse_math": False, "pdf.fonttype": 42}
    sns.set_theme("paper", "whitegrid", "colorblind", "DejaVu Sans", font_scale=1.05, rc=style)
    figure = draw(pd.DataFrame(list(rows)))
    if note:
        figure.suptitle(note, fontsize=8)
    figure.savefig(stem.with_suffix(".png"), dpi=200)
    figure.set_layout_engine("none")  # it is laid out already
    figure.savefig(stem.with_suffix(".pdf"), dpi=300, metadata={"CreationDate": None})


def heat_map(summary: pd.DataFrame) -> Figure:
    summary["row"] = summary["setup"] + ": " + summary["model"]
    rows = summary.sort_values("setup", key=lambda names: pd.factorize(names)[0], kind="stable")["row"].unique()
    cohorts, regions = summary["cohort"].unique(), summary["region"].unique()
    width = 1 + 0.075 * max(map(len, rows)) + len(regions) * max(1.4, 0.75 * len(cohorts))
    figure, grid = _panels(1, len(regions), width, 1.8 + 0.27 * len(rows), sharey=True)
    low, high = np.nanmin([*summary["dsc_pct_mean"], 99]), 100
    for axes, region in zip(grid[0], regions, strict=True):
        table = summary[summary["region"] == region].pivot(index="row", columns="cohort", values="dsc_pct_mean")
        options = {"cmap": "cividis", "vmin": low, "vmax": high, "cbar": False, "linewidths": 1, "yticklabels": True}
        sns.heatmap(table.reindex(index=rows, columns=cohorts), annot=True, fmt=".1f", ax=axes, **options)
        axes.set(title=f"{region_title(region)}, DSC %", xlabel="Tested on", ylabel="")
        axes.grid(False)
        axes.tick_params(axis="x", rotation=30 if max(map(len, cohorts)) > 9 else 0)
        axes.tick_params(axis="y", rotation=0)
    grid[0, 0].set_ylabel("Trained as")
    return figure


def distributions(cases: pd.DataFrame) -> Figure:
    means = _case_means(cases, ["dsc_pct"])
    setups, regions, models, cohorts = (cases[name].unique() for name in ("setup", "region", "model", "cohort"))
    height = 0.6 + len(setups) * (0.75 + 0.36 * len(models))
    figure, grid = _panels(len(setups), len(regions), 3.2 + 2.4 * len(regions), height, sharey=True, sharex="col")
    for (row, column), axes in np.ndenumerate(grid):
        own = means[(means["setup"] == setups[row]) & (means["region"] == regions[column])].copy()
        own["place"] = own["model"].map(list(models).index) + np.random.default_rng(0).uniform(-0.22, 0.22, len(own))
        boxes = {"widths": 0.7, "showfliers": False, "manage_ticks": False, "medianprops": {"color": "black"}}
        scores = [own["dsc_pct"][own["model"] == model] for model in models]
        axes.boxplot(scores, positions=range(len(models)), orientation="horizontal", **boxes)
        axes.set_yticks(range(len(models)), models)
        axes.grid(False, axis="y")
        _points(own, "dsc_pct", "place", "cohort", cohorts, axes)
        title = f"{setups[row]}: {region_title(regions[column])}"
        axes.set(title=title, xlabel="DSC %", ylabel="", ylim=(len(models) - 0.5, -0.5))
    _legend(figure, "Tested on")
    return figure


def volumes(cases: pd.DataFrame) -> Figure:
    means = _case_means(cases, ["reference_ml", "predicted_ml"])
    regions = cases["region"].unique()
    figure, grid = _panels(1, len(regions), 1.6 + 2.9 * len(regions), 3.4)
    for axes, region in zip(grid[0], regions, strict=True):
        own = means[means["region"] == region]
        top = 1.05 * np.max(own[["reference_ml", "predicted_ml"]].to_numpy(), initial=1)
        axes.axline((0, 0), slope=1, color="0.4", linewidth=0.8, zorder=1)
        _points(own, "reference_ml", "predicted_ml", "model", cases["model"].unique(), axes)
        axes.set(title=region_title(region), xlabel="Reference, ml", ylabel="Predicted, ml", aspect="equal")
        axes.set(xlim=(-top / 40, top), ylim=(-top / 40, top))
    _legend(figure, "Model")
    return figure


def learning_curves(history: pd.DataFrame) -> Figure:
    models = history["model"].unique() if len(history) else []
    columns = min(3, max(1, len(models)))
    rows = max(1, ceil(len(models) / columns))
    figure, grid = _panels(rows, columns, 1.6 + 2.5 * columns, 0.3 + 2.2 * rows)
    for axes, model in zip(grid.flat, models, strict=False):
        own, setups = history[history["model"] == model], history["setup"].unique()
        # An only epoch is a point, which a line would not show.
        options = {"units": "fold", "estimator": None, "markers": own["step"].nunique() < 12, "linewidth": 1}
        sns.lineplot(
            own,
            x="step",
            y="loss",
            hue="setup",
            style="setup",
            hue_order=setups,
            style_order=setups,
            ax=axes,
            **options,
        )
        axes.set(title=model, xlabel="Step", ylabel="Training loss")
        axes.locator_params(nbins=4)
    for axes in grid.flat[len(models) :]:
        axes.set_axis_off()
    if not len(models):
        figure.text(0.5, 0.5, "The study trains no network.", ha="center")
    _legend(figure, "Setup")
    return figure


def _panels(rows: int, columns: int, width: float, height: float, **sharing: Any) -> tuple[Figure, np.ndarray]:
    figure = Figure(figsize=(width, height), layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False, **sharing)


def _case_means(cases: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    """A case that every fold tests is one point."""
    scored = cases[cases["status"] != "empty_reference"]
    return scored.groupby(["model", "setup", "cohort", "case", "region"], sort=False)[columns].mean().reset_index()


def _points(rows: pd.DataFrame, x: str, y: str, kind: str, kinds: Sequence[str], axes: Any) -> None:
    markers = {name: _MARKERS[number % len(_MARKERS)] for number, name in enumerate(kinds)}
    order = {"hue_order": kinds, "style_order": kinds, "rasterized": len(rows) > _MANY_POINTS}
    if len(rows):
        sns.scatterplot(
            rows, x=x, y=y, hue=kind, style=kind, markers=markers, s=18, alpha=0.85, zorder=3, ax=axes, **order
        )


def _legend(figure: Figure, title: str) -> None:
    """One for the figure, in place of one a panel."""
    entries: Row = {}
    for axes in figure.axes:
        if legend := axes.get_legend():
            entries |= dict(zip((text.get_text() for text in legend.get_texts()), legend.legend_handles, strict=True))
            legend.remove()
    if entries:
        figure.legend(list(entries.values()), list(entries), title=title, loc="outside right upper", frameon=False)
