"""Tables 2 and 3 of the Z-net paper, PROMISE12's metrics, and the published values beside the study's."""

from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Any

from prostaflow.imaging.frames import round_trip
from prostaflow.imaging.nifti import read_nifti
from prostaflow.imaging.settings import Preparation
from prostaflow.report.comparison import write_comparison
from prostaflow.report.znet import Way, published_values, validation_rows, write_table_2, write_test_tables
from prostaflow.scoring.metrics import dsc_pct
from prostaflow.steps.paper_inputs import read_study


def run(inputs: dict[str, Path], settings: dict[str, Any], out: Path) -> None:
    summary, design = read_study(inputs, settings)
    ways = []
    for row in validation_rows(summary, design):
        own = Preparation(**design.models[row["model"]]["preparation"])
        prefix = f"mask/{row['setup']}/{row['cohort']}/"
        masks = [read_nifti(path).in_lps_order() for role, path in inputs.items() if role.startswith(prefix)]
        simulations = (
            fmean(dsc_pct(round_trip(mask, preparation), mask.voxels > 0) for mask in masks)
            for preparation in (own, replace(own, interpolation="nearest"))
        )
        ways.append(Way(own.frame, row, *simulations))
    write_table_2(out / "table2", ways, design)
    write_test_tables(out, summary, design)
    write_comparison(out / "comparison", published_values(ways, design))
