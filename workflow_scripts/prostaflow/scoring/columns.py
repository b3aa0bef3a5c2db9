"""The metrics' column names."""

HEADLINE_METRICS = ("dsc_pct", "hd_mm", "hd95_mm", "assd_mm", "ravd_pct")
METRICS = (*HEADLINE_METRICS, "rvd_pct")
