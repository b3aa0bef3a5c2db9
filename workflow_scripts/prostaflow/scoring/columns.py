"""The metrics' column names."""

from typing import Any

# Of a CSV table.
Row = dict[str, Any]

IDENTITY = ("model", "setup", "fold", "cohort", "case", "patient")
HEADLINE_METRICS = ("dsc_pct", "hd_mm", "hd95_mm", "assd_mm", "ravd_pct")
REGION_METRICS = (*HEADLINE_METRICS, "rvd_pct")
CHALLENGE_METRICS = ("dsc_pct", "hd95_mm", "assd_mm", "ravd_pct")
# All that a summary averages. The base, the apex and the score are the gland's alone.
METRICS = (
    *REGION_METRICS,
    "slice_dsc_pct",
    *(f"{part}_{metric}" for part in ("base", "apex") for metric in CHALLENGE_METRICS),
    "promise12_score",
)
STATISTICS = tuple(f"{metric}{over}_{part}" for metric in METRICS for over in ("", "_fold") for part in ("mean", "sd"))


def case_key(row: Row) -> str:
    """A row's case by its name within the study."""
    return f"{row['cohort']}/{row['case']}"
