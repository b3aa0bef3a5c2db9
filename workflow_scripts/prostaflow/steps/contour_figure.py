"""A figure like the papers' third: one slice of each case, with contours."""

from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np

from prostaflow.imaging.labels import REGIONS
from prostaflow.imaging.nifti import read_nifti
from prostaflow.report.contours import Contour, Panel, write_contour_figure

_MODEL_COLOURS = ("magenta", "cyan", "yellow", "orange", "white")


def run(inputs: dict[str, Path], settings: dict[str, Any], out: Path) -> None:
    task = settings["task"]
    models = dict.fromkeys(model for row in settings["rows"] for panel in row for model, _ in panel["predictions"])
    colours = dict(zip(models, cycle(_MODEL_COLOURS)))
    rows = [[_panel(inputs, panel, task, colours) for panel in row] for row in settings["rows"]]
    heading = "The gland's central slice" + (" (synthetic data)" if settings["synthetic"] else "")
    write_contour_figure(rows, heading, [out / "figure3.png", out / "figure3.pdf"])


def _panel(inputs: dict[str, Path], panel: dict[str, Any], task: str, colours: dict[str, str]) -> Panel:
    reference = read_nifti(inputs[f"mask/{panel['case']}"]).in_lps_order()
    slices = np.flatnonzero(reference.voxels.any(axis=(1, 2)))
    index = slices[len(slices) // 2]
    true, zones = reference.voxels[index], REGIONS["zones"]
    predicted = {model: read_nifti(inputs[role]).in_lps_order().voxels[index] for model, role in panel["predictions"]}
    if task == "gland":
        contours = [Contour("reference", true > 0, "red")]
        contours += [Contour("prediction", mask > 0, "lime") for mask in predicted.values()]
    elif panel["title"] == "reference":
        contours = [
            Contour("reference PZ", true == zones["pz"], "dodgerblue"),
            Contour("reference CG", true == zones["cg"], "red"),
        ]
    else:
        contours = [Contour(f"{model} CG", mask == zones["cg"], colours[model]) for model, mask in predicted.items()]
        contours.append(Contour("given gland", true > 0, "lime", "dashed"))
    image = read_nifti(inputs[f"image/{panel['case']}"]).in_lps_order().voxels[index]
    return Panel(f"{panel['case']}\n{panel['title']}", image, reference.spacing_mm[1:], true > 0, contours)
