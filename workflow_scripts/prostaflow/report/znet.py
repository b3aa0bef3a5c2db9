"""The tables of the Z-net paper."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import nan
from pathlib import Path
from typing import Any

from prostaflow.report.comparison import PublishedValue, Result
from prostaflow.report.faithfulness import Design
from prostaflow.report.published import ZNET_TABLE_2
from prostaflow.report.summary_table import HEADINGS, summary_records, summary_table
from prostaflow.report.tables import Table, estimate
from prostaflow.scoring.columns import CHALLENGE_METRICS

Summary = Sequence[Mapping[str, Any]]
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
    row: Mapping[str, Any]
    simulation: float
    """With the model's own interpolation."""
    centred_simulation: float


def validation_rows(summary: Summary, design: Design) -> Summary:
    """The Z-nets' results on held-out cases of their training cohort."""
    return [
        row
        for row in summary
        if design.models[row["model"]]["way"] and row["cohort"] in design.setups[row["setup"]]["train"]
    ]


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
    for frame, columns in ZNET_TABLE_2.items():
        results: dict[str, list[Result]] = {"simulation": [], "trained": []}
        for way in ways:
            row = way.row
            if way.frame == frame and design.stands_for(design.setups[row["setup"]]["train"]) == ["promise12"]:
                made_by = f"{row['model']}/{row['setup']}"
                results["simulation"].append(
                    Result(made_by, way.simulation, nan, design.verdict(row, _SIMULATION_SETTINGS))
                )
                results["trained"].append(Result(made_by, row["dsc_pct_mean"], nan, design.verdict(row)))
        values += [
            PublishedValue({"way": frame, "column": name}, mean, nan, results[name]) for name, mean in columns.items()
        ]
    return values
