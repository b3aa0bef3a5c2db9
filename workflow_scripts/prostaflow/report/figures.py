"""The figures that every report has."""

from math import ceil

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from prostaflow.imaging.tasks import region_title
from prostaflow.report.drawing import case_means, draw_means, one_legend, panels, points
from prostaflow.scoring.agreement import bland_altman


def heat_map(summary: pd.DataFrame) -> Figure:
    summary["row"] = summary["setup"] + ": " + summary["model"]
    rows = summary.sort_values("setup", key=lambda names: pd.factorize(names)[0], kind="stable")["row"].unique()
    cohorts, regions = summary["cohort"].unique(), summary["region"].unique()
    width = 1 + 0.075 * max(map(len, rows)) + len(regions) * max(1.4, 0.75 * len(cohorts))
    figure, grid = panels(1, len(regions), width, 1.8 + 0.27 * len(rows), sharey=True)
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
    means = case_means(cases, ["dsc_pct"])
    setups, regions, models, cohorts = (cases[name].unique() for name in ("setup", "region", "model", "cohort"))
    height = 0.6 + len(setups) * (0.75 + 0.36 * len(models))
    figure, grid = panels(len(setups), len(regions), 3.2 + 2.4 * len(regions), height, sharey=True, sharex="col")
    for (row, column), axes in np.ndenumerate(grid):
        own = means[(means["setup"] == setups[row]) & (means["region"] == regions[column])].copy()
        own["place"] = own["model"].map(list(models).index) + np.random.default_rng(0).uniform(-0.22, 0.22, len(own))
        boxes = {"widths": 0.7, "showfliers": False, "manage_ticks": False, "medianprops": {"color": "black"}}
        scores = [own["dsc_pct"][own["model"] == model] for model in models]
        axes.boxplot(scores, positions=range(len(models)), orientation="horizontal", **boxes)
        axes.set_yticks(range(len(models)), models)
        axes.grid(False, axis="y")
        points(own, "dsc_pct", "place", "cohort", cohorts, axes)
        title = f"{setups[row]}: {region_title(regions[column])}"
        axes.set(title=title, xlabel="DSC %", ylabel="", ylim=(len(models) - 0.5, -0.5))
    one_legend(figure, "Tested on")
    return figure


def volumes(cases: pd.DataFrame) -> Figure:
    means = case_means(cases, ["reference_ml", "predicted_ml"])
    regions = cases["region"].unique()
    figure, grid = panels(1, len(regions), 1.6 + 2.9 * len(regions), 3.4)
    for axes, region in zip(grid[0], regions, strict=True):
        own = means[means["region"] == region]
        top = 1.05 * np.max(own[["reference_ml", "predicted_ml"]].to_numpy(), initial=1)
        axes.axline((0, 0), slope=1, color="0.4", linewidth=0.8, zorder=1)
        points(own, "reference_ml", "predicted_ml", "model", cases["model"].unique(), axes)
        axes.set(title=region_title(region), xlabel="Reference, ml", ylabel="Predicted, ml", aspect="equal")
        axes.set(xlim=(-top / 40, top), ylim=(-top / 40, top))
    one_legend(figure, "Model")
    return figure


def agreement(cases: pd.DataFrame) -> Figure:
    """Bland and Altman's plot."""
    cases["mean_ml"] = (cases["predicted_ml"] + cases["reference_ml"]) / 2
    cases["difference_ml"] = cases["predicted_ml"] - cases["reference_ml"]
    setups, regions, models = (cases[name].unique() for name in ("setup", "region", "model"))
    figure, grid = panels(len(setups), len(regions), 1.6 + 3.2 * len(regions), 0.4 + 2.6 * len(setups))
    for (row, column), axes in np.ndenumerate(grid):
        own = cases[(cases["setup"] == setups[row]) & (cases["region"] == regions[column])]
        axes.axhline(0, color="0.4", linewidth=0.8)
        points(own.drop_duplicates(["model", "cohort", "case"]), "mean_ml", "difference_ml", "model", models, axes)
        right = np.max(own["mean_ml"].to_numpy(), initial=1)
        for model, its in own.groupby("model"):
            found, number = (
                bland_altman(its.groupby("patient")["difference_ml"].agg(list).tolist()),
                list(models).index(model),
            )
            limits = pd.DataFrame(
                [{"mean": found["bias_ml"], "low": found["lower_limit_ml"], "high": found["upper_limit_ml"]}]
            )
            draw_means(limits, [right * (1.08 + 0.04 * number)], number, axes, capsize=3)
        title = f"{setups[row]}: {region_title(regions[column])}"
        axes.set(title=title, xlabel="Mean of the two, ml", ylabel="Predicted minus reference, ml")
    one_legend(figure, "Model")
    return figure


def validation_curves(history: pd.DataFrame) -> Figure:
    return learning_curves(history.dropna(subset="validation_dsc_pct"), "validation_dsc_pct", "Validation DSC %")


def learning_curves(history: pd.DataFrame, column: str = "loss", heading: str = "Training loss") -> Figure:
    models = history["model"].unique()
    columns = min(3, max(1, len(models)))
    rows = max(1, ceil(len(models) / columns))
    figure, grid = panels(rows, columns, 1.6 + 2.5 * columns, 0.3 + 2.2 * rows)
    for axes, model in zip(grid.flat, models, strict=False):
        own, setups = history[history["model"] == model], history["setup"].unique()
        # An only epoch is a point, which a line would not show.
        options = {"units": "run", "estimator": None, "markers": own["step"].nunique() < 12, "linewidth": 1}
        sns.lineplot(
            own,
            x="step",
            y=column,
            hue="setup",
            style="setup",
            hue_order=setups,
            style_order=setups,
            ax=axes,
            **options,
        )
        axes.set(title=model, xlabel="Step", ylabel=heading)
        axes.locator_params(nbins=4)
    for axes in grid.flat[len(models) :]:
        axes.set_axis_off()
    one_legend(figure, "Setup")
    return figure
