"""The figures of subgroups, sweeps and data curves: means with their intervals."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from prostaflow.imaging.tasks import region_title
from prostaflow.report.drawing import draw_means, one_legend, panels

_SPREAD = 0.5


def subgroups(groups: pd.DataFrame) -> Figure:
    groups = groups.rename(columns={f"dsc_pct_{name}": name for name in ("mean", "low", "high")})
    groups["panel"] = groups["setup"] + " on " + groups["cohort"]
    groups["label"] = groups["subgroup"].str.replace("_", " ") + ": " + groups["value"]
    names, regions, models = (groups[name].unique() for name in ("panel", "region", "model"))
    height = len(names) * (0.9 + groups["label"].nunique() * max(0.3, 0.12 * len(models)))
    width = 1.5 + 0.07 * groups["label"].str.len().max() + 2.6 * len(regions)
    figure, grid = panels(len(names), len(regions), width, height, sharey="row")
    for (row, column), axes in np.ndenumerate(grid):
        panel = groups[groups["panel"] == names[row]]
        own, labels = panel[panel["region"] == regions[column]], list(panel["label"].unique())
        for number, model in enumerate(models):
            its = own[own["model"] == model]
            places = [labels.index(label) + _offset(number, len(models)) for label in its["label"]]
            draw_means(its, places, number, axes, sideways=True, linestyle="none", label=model)
        for label, count in own.groupby("label")["n"].first().items():
            axes.text(
                1.02, labels.index(label), f"n = {count}", transform=axes.get_yaxis_transform(), va="center", size=7
            )
        axes.set_yticks(range(len(labels)), labels)
        axes.set(title=f"{names[row]}: {region_title(regions[column])}", xlabel="DSC %", ylim=(len(labels) - 0.5, -0.5))
        axes.legend()
    one_legend(figure, "Model")
    return figure


def sweeps(means: pd.DataFrame) -> Figure:
    """`means` also has each row's `panel`, its `line`, and the `value` of its `setting`."""
    return _lines(means, is_numeric=False)


def data_curves(means: pd.DataFrame) -> Figure:
    """Likewise, with a number for `value`."""
    return _lines(means, is_numeric=True)


def _lines(means: pd.DataFrame, is_numeric: bool) -> Figure:
    names, regions, lines = (means[name].unique() for name in ("panel", "region", "line"))
    figure, grid = panels(
        len(names), len(regions), 1.2 + 0.07 * max(map(len, lines)) + 2.9 * len(regions), 0.3 + 2.4 * len(names)
    )
    for (row, column), axes in np.ndenumerate(grid):
        own = means[(means["panel"] == names[row]) & (means["region"] == regions[column])]
        values = list(own["value"].unique())
        for number, line in enumerate(lines):
            if len(its := own[own["line"] == line]):
                its = its.sort_values("value") if is_numeric else its
                places = its["value"] if is_numeric else its["value"].map(values.index)
                draw_means(its, places + _offset(number, len(lines)) / 3, number, axes, label=line)
        if is_numeric:
            axes.locator_params("x", integer=True)
        else:
            axes.set_xticks(range(len(values)), values)
        setting = means[means["panel"] == names[row]]["setting"].iloc[0]
        axes.set(title=f"{names[row]}: {region_title(regions[column])}", xlabel=setting, ylabel="DSC %")
        if len(own):
            axes.legend()
    one_legend(figure, "")
    return figure


def _offset(number: int, count: int) -> float:
    """So that intervals do not hide one another."""
    return _SPREAD * (number - (count - 1) / 2) / count
