"""Every run's scores to the study's tables."""

from pathlib import Path
from typing import Any

from prostaflow.report.csv_files import read_csv, write_csv
from prostaflow.report.summary_table import HEADINGS, cases_table, summary_table
from prostaflow.report.tables import caveats
from prostaflow.scoring.columns import IDENTITY, METRICS
from prostaflow.scoring.summary import GROUP, summarise
from prostaflow.study.roles import left_out_notes


def run(inputs: dict[str, Path], settings: dict[str, Any], out: Path) -> None:
    cases = [row for name in settings["runs"] for row in read_csv(inputs[name], METRICS)]
    summary = summarise(cases)
    write_csv(out / "cases.csv", cases, decimals=4, columns=IDENTITY)
    write_csv(out / "summary.csv", summary, decimals=4, columns=GROUP)
    notes = caveats(settings["task"], settings["synthetic"])
    notes += left_out_notes(read_csv(inputs["splits"]))
    table = summary_table(summary, HEADINGS, notes)
    (out / "summary.md").write_text(table.markdown(), encoding="utf-8")
    (out / "summary.tex").write_text(table.latex(), encoding="utf-8")
    (out / "cases.tex").write_text(cases_table(cases, notes).latex(), encoding="utf-8")
