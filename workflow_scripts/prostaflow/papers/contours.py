"""Contours of predictions and references on one slice of each case, in the papers' colours."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path
from typing import Literal

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from prostaflow.imaging.formats.nifti import read_nifti
from prostaflow.imaging.tasks import CG, PZ
from prostaflow.papers.figure import Cell, Inputs

_MODEL_COLOURS = ("magenta", "cyan", "yellow", "orange", "white")
_VIEW_PER_GLAND = 1.5
_PANEL_INCHES, _TITLE_INCHES = 2.3, 0.3


@dataclass(frozen=True)
class Contour:
    label: str
    mask: np.ndarray
    colour: str
    style: Literal["solid", "dashed"] = "solid"


@dataclass(frozen=True)
class Panel:
    title: str
    image: np.ndarray
    pixel_mm: np.ndarray
    gland: np.ndarray
    """The view closes in on it."""
    contours: Sequence[Contour]


def model_colours(models: Iterable[str]) -> dict[str, str]:
    return dict(zip(dict.fromkeys(models), cycle(_MODEL_COLOURS)))


def read_panel(inputs: Inputs, cell: Cell, has_zones: bool, colours: dict[str, str]) -> Panel:
    reference = read_nifti(Path(inputs.mask[cell.case])).in_lps_order()
    slices = np.flatnonzero(reference.voxels.any(axis=(1, 2)))

    def central_slice(path: str) -> np.ndarray:
        return np.asarray(read_nifti(Path(path)).in_lps_order().voxels[slices[len(slices) // 2]])

    true = reference.voxels[slices[len(slices) // 2]]
    predicted = {model: central_slice(inputs.prediction[f"{model}/{cell.setup}/{cell.case}"]) for model in cell.models}
    if not has_zones:
        contours = [Contour("reference", true > 0, "red")]
        contours += [Contour("prediction", mask > 0, "lime") for mask in predicted.values()]
    elif cell.title == "reference":
        contours = [
            Contour("reference PZ", PZ.within(true), "dodgerblue"),
            Contour("reference CG", CG.within(true), "red"),
        ]
    else:
        contours = [Contour(f"{model} CG", CG.within(mask), colours[model]) for model, mask in predicted.items()]
        contours.append(Contour("given gland", true > 0, "lime", "dashed"))
    return Panel(
        f"{cell.case}\n{cell.title}",
        central_slice(inputs.image[cell.case]),
        reference.spacing_mm[1:],
        true > 0,
        contours,
    )


def write_contour_figure(rows: Sequence[Sequence[Panel]], heading: str, paths: Sequence[Path]) -> None:
    matplotlib.rcdefaults()  # a user's matplotlibrc must not change a result
    matplotlib.rcParams["text.parse_math"] = False  # a case id is text
    figure = Figure(
        figsize=(_PANEL_INCHES * len(rows[0]), (_PANEL_INCHES + _TITLE_INCHES) * len(rows) + 0.9), layout="constrained"
    )
    legend: dict[str, Line2D] = {}
    for axes_row, panels in zip(figure.subplots(len(rows), len(rows[0]), squeeze=False), rows, strict=True):
        for axes, panel in zip(axes_row, panels, strict=True):
            _draw(axes, panel)
            legend |= {line.label: Line2D([], [], color=line.colour, linestyle=line.style) for line in panel.contours}
    figure.suptitle(heading, fontsize=10)
    figure.legend(
        list(legend.values()),
        list(legend),
        loc="outside lower center",
        ncols=2 * len(rows[0]) - 1,
        fontsize=8,
        facecolor="0.15",
        framealpha=1,
        labelcolor="white",
    )
    for path in paths:
        figure.savefig(path, dpi=150, metadata={"CreationDate": None} if path.suffix == ".pdf" else None)


def _draw(axes: Axes, panel: Panel) -> None:
    pixels = np.argwhere(panel.gland)
    centre = (pixels.min(axis=0) + pixels.max(axis=0)) / 2
    reach = _VIEW_PER_GLAND * ((np.ptp(pixels, axis=0) + 1) * panel.pixel_mm).max() / 2 / panel.pixel_mm
    (top, left), (bottom, right) = centre - reach, centre + reach
    low, high = np.percentile(
        panel.image[max(0, int(top)) : int(bottom) + 1, max(0, int(left)) : int(right) + 1], [1, 99]
    )
    axes.imshow(panel.image, cmap="gray", vmin=low, vmax=high, aspect=panel.pixel_mm[0] / panel.pixel_mm[1])
    for line in panel.contours:
        if line.mask.any():
            axes.contour(line.mask.astype(float), [0.5], colors=line.colour, linestyles=line.style, linewidths=1.1)
    axes.set(xlim=(left, right), ylim=(bottom, top), xticks=[], yticks=[], facecolor="black")
    axes.set_title(panel.title, fontsize=8)
