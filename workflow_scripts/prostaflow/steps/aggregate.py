"""Every run's scores to the study's tables."""

from pathlib import Path
from typing import Any

from prostaflow.report.csv_files import read_csv, write_csv
from prostaflow.report.summary_table import HEADINGS, summary_table
from prostaflow.report.tables import GIVEN_GLAND_NOTE, SYNTHETIC_NOTE
from prostaflow.scoring.columns import METRICS
from prostaflow.scoring.summary import summarise
from prostaflow.study.roles import left_out_notes


def run(inputs: dict[str, Path], settings: dict[str, Any], out: Path) -> None:
    cases = [row for name in settings["runs"] for row in read_csv(inputs[name], METRICS)]
    summary = summarise(cases)
    write_csv(out / "cases.csv", cases, decimals=4)
    write_csv(out / "summary.csv", summary, decimals=4)
    notes = [GIVEN_GLAND_NOTE] * (settings["task"] == "zones") + [SYNTHETIC_NOTE] * settings["synthetic"]
    notes += left_out_notes(read_csv(inputs["splits"]))
    (out / "summary.md").write_text(summary_table(summary, HEADINGS, notes).markdown(), encoding="utf-8")
