"""Table 1 of Rundo et al., per volume and per slice, and the published values beside the study's."""

from pathlib import Path
from typing import Any

from prostaflow.report.comparison import write_comparison
from prostaflow.report.rundo import published_values, write_table_1
from prostaflow.steps.paper_inputs import read_study


def run(inputs: dict[str, Path], settings: dict[str, Any], out: Path) -> None:
    summary, design = read_study(inputs, settings)
    write_table_1(out / "table1", summary, design, "dsc_pct")
    write_table_1(out / "table1_slices", summary, design, "slice_dsc_pct")
    write_comparison(out / "comparison", published_values(summary, design))
