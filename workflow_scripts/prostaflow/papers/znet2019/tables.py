"""Tables 2 and 3 of the Z-net paper, PROMISE12's metrics, and the published values beside the study's."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import nan
from pathlib import Path
from statistics import fmean

from prostaflow.engine.step import Step
from prostaflow.learning.models import Model
from prostaflow.papers.comparison import PublishedValue, Result, write_comparison
from prostaflow.papers.faithfulness import Design, Inputs, Settings
from prostaflow.papers.znet2019.published import TABLE_2
from prostaflow.report.csv_files import read_csv
from prostaflow.report.summary_table import HEADINGS, summary_records, summary_table
from prostaflow.report.tables import Table, estimate
from prostaflow.scoring.columns import CHALLENGE_METRICS, STATISTICS, Row

Summary = Sequence[Row]
_WAYS = {"pad_cut": "Pad and cut", "resize_2d": "2D resize", "resize_3d": "3D resize"}
_SIMULATION_SETTINGS = ("size", "interpolation", "isotropic_mm")
_TABLE_3 = {metric: HEADINGS[metric] for metric in ("dsc_pct", "hd_mm", "hd95_mm", "ravd_pct")}
_CHALLENGE = {
    **{
        f"{part}_{metric}": f"{part.title()} {HEADINGS[metric]}"
        for part in ("base", "apex")
        for metric in CHALLENGE_METRICS
    },
    "promise12_score": "Score",
}


@dataclass(frozen=True)
class Way:
    """One Z-net's line of Table 2."""

    frame: str
    row: Row
    simulation: float
    """With the model's own interpolation."""
    centred_simulation: float


def is_one_of_its_ways(model: Model) -> bool:
    return model.recipe_name == "znet" and model.preparation.frame in _WAYS


def run(inputs: Inputs, settings: Settings, out: Path) -> None:
    summary, design = read_csv(inputs.summary, STATISTICS), Design(inputs, settings)
    ways = []
    for row in summary:
        model = design.models[row["model"]].network
        if model and is_one_of_its_ways(model) and row["cohort"] in design.setups[row["setup"]].train:
            masks = [path for name, path in inputs.masks.items() if name.startswith(f"{row['setup']}/{row['cohort']}/")]
            ways.append(_simulated(model, row, masks))
    write_table_2(out / "table2", ways, design)
    write_test_tables(out, summary, design)
    write_comparison(out / "comparison", published_values(ways, design))


STEP = Step("znet2019_tables", run)


def _simulated(model: Model, row: Row, mask_paths: list[str]) -> Way:
    from prostaflow.imaging.formats.nifti import read_nifti
    from prostaflow.imaging.frames import round_trip
    from prostaflow.scoring.metrics import dsc_pct

    masks = [read_nifti(Path(path)).in_lps_order() for path in mask_paths]
    simulations = (
        fmean(dsc_pct(round_trip(mask, preparation), mask.voxels > 0) for mask in masks)
        for preparation in (model.preparation, replace(model.preparation, interpolation="nearest"))
    )
    return Way(model.preparation.frame, row, *simulations)


def write_table_2(stem: Path, ways: Sequence[Way], design: Design) -> None:
    records = [
        {
            "way": way.frame,
            **{column: way.row[column] for column in ("model", "setup", "cohort")},
            "simulation_dsc_pct": way.simulation,
            "centred_simulation_dsc_pct": way.centred_simulation,
            "trained_dsc_pct": way.row["dsc_pct_mean"],
            "reproduction": design.verdict(way.row).columns()["reproduction"],
        }
        for way in ways
    ]
    rows = [
        [_WAYS[way.frame], way.row["model"], way.row["setup"], way.row["cohort"]]
        + [estimate(dsc) for dsc in (way.simulation, way.centred_simulation, way.row["dsc_pct_mean"])]
        for way in ways
    ]
    notes = [
        "Mean volume DSC % on the validation cases. The simulation takes each reference to the uniform size and back, "
        "with the model's interpolation and with pixel-centred nearest neighbours.",
        *design.notes(design.verdict(way.row) for way in ways),
    ]
    header = ["Way", "Model", "Setup", "Tested on", "Simulation", "Simulation, centred", "Z-net"]
    Table(header, rows, "llllrrr", notes).write(stem, records)


def write_test_tables(folder: Path, summary: Summary, design: Design) -> None:
    """Table 3, and PROMISE12's own metrics."""
    rows = [row for row in summary if design.stands_for([row["cohort"]]) == ["promise12_test"]]
    notes = [] if rows else ["The study has no cohort for the challenge's test cases, so these are other cases."]
    rows = rows or list(summary)
    verdicts = [design.verdict(row) for row in rows]
    notes += design.notes(verdicts)
    unofficial = "The score is an unofficial estimate, on which the second observer has 85."
    for name, metrics, own_notes in (("table3", _TABLE_3, []), ("promise12", _CHALLENGE, [unofficial])):
        records = [
            record | verdict.columns() for record, verdict in zip(summary_records(rows, metrics), verdicts, strict=True)
        ]
        summary_table(rows, metrics, own_notes + notes).write(folder / name, records)


def published_values(ways: Sequence[Way], design: Design) -> list[PublishedValue]:
    values = []
    for frame, columns in TABLE_2.items():
        results: dict[str, list[Result]] = {"simulation": [], "trained": []}
        for way in ways:
            row = way.row
            if way.frame == frame and design.stands_for(design.setups[row["setup"]].train) == ["promise12"]:
                made_by = f"{row['model']}/{row['setup']}"
                results["simulation"].append(
                    Result(made_by, way.simulation, nan, design.verdict(row, _SIMULATION_SETTINGS))
                )
                results["trained"].append(Result(made_by, row["dsc_pct_mean"], nan, design.verdict(row)))
        values += [
            PublishedValue({"way": frame, "column": name}, mean, nan, results[name]) for name, mean in columns.items()
        ]
    return values
