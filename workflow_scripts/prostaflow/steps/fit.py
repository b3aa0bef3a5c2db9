"""The spacing and the training window that suit one network's training cases."""

import json
from dataclasses import dataclass, replace
from math import ceil
from pathlib import Path

import numpy as np

from prostaflow.checking.problems import Measurements
from prostaflow.engine.step import Step
from prostaflow.imaging.settings import Preparation

_WINDOW_PER_GLAND = 1.45
# With thinner slices a stack would span too little of the gland.
_THINNEST_MM = 2.5


@dataclass(frozen=True)
class Inputs:
    case: list[str]


@dataclass(frozen=True)
class Settings:
    size: int
    depth: int
    least_window_mm: float = 0


def run(inputs: Inputs, settings: Settings, out: Path) -> None:
    cases = list(map(Measurements.read, inputs.case))
    column_mm, row_mm, slice_mm = np.median([case.spacing_mm for case in cases], axis=0)
    wide_gland_mm = np.percentile([case.gland_width_mm for case in cases], 95)
    window_mm = max(_WINDOW_PER_GLAND * wide_gland_mm, settings.least_window_mm)
    # Pixels much finer than the scans' own would add work and no detail. Rounding lets folds share their arrays.
    pixel_mm = max(0.1, round(max(window_mm / settings.size, 0.75 * min(column_mm, row_mm)), 1))
    unit = 2**settings.depth
    fitted = {
        "pixel_mm": pixel_mm,
        "slice_mm": max(_THINNEST_MM, round(slice_mm * 2) / 2),
        "size": min(settings.size, ceil(window_mm / pixel_mm / unit) * unit),
    }
    (out / "fitted.json").write_text(json.dumps(fitted) + "\n")


STEP = Step("fit", run)


def fitted_preparation(preparation: Preparation, fitted_file: str | None) -> Preparation:
    if fitted_file is None:
        return preparation
    fitted = json.loads(Path(fitted_file).read_bytes())
    # Any other frame has its own size and pixels.
    return replace(preparation, **fitted if preparation.frame == "scan" else {"slice_mm": fitted["slice_mm"]})
