"""The metrics' column names."""

from typing import Any

# Of a CSV table.
Row = dict[str, Any]

IDENTITY = ("model", "setup", "fold", "repeat", "cohort", "case", "patient")
HEADLINE_METRICS = ("dsc_pct", "hd_mm", "hd95_mm", "surface_dice_pct", "assd_mm", "ravd_pct")
REGION_METRICS = (*HEADLINE_METRICS, "rvd_pct")
VOLUMES, TOLERANCE, DEFAULT_TOLERANCE_MM = ("predicted_ml", "reference_ml"), "surface_tolerance_mm", 2.0
# It stands beside a case table's columns, in `stratify` and `subgroups`.
GLAND_VOLUME = "gland_volume"
CHALLENGE_METRICS = ("dsc_pct", "hd95_mm", "assd_mm", "ravd_pct")
# All that a summary averages. The base, the apex and the score are the gland's alone.
METRICS = (
    *REGION_METRICS,
    "slice_dsc_pct",
    *(f"{part}_{metric}" for part in ("base", "apex") for metric in CHALLENGE_METRICS),
    "promise12_score",
)
STATISTICS = tuple(f"{metric}{over}_{part}" for metric in METRICS for over in ("", "_fold") for part in ("mean", "sd"))
STATISTICS += tuple(f"{metric}_repeat_sd" for metric in METRICS)


def case_key(row: Row) -> str:
    """A row's case by its name within the study."""
    return f"{row['cohort']}/{row['case']}"


def repeat_of(row: Row) -> str:
    """The tables of release 0.1.0 have no such column."""
    return str(row.get("repeat", 0))
