"""The values that the Z-net paper publishes, and how it describes its data."""

from prostaflow.papers.faithfulness import Span

# Mean volume DSC %.
TABLE_2 = {
    "pad_cut": {"simulation": 100.00, "trained": 85.14},
    "resize_2d": {"simulation": 98.43, "trained": 87.21},
    "resize_3d": {"simulation": 91.90, "trained": 83.79},
}
VALIDATION_CASES = ["Case05", "Case15", "Case25", "Case35", "Case45"]
DATA_SETS = {
    "promise12": [Span("cases", 50, 50), Span("image side", 256, 512), Span("slice count", 15, 54)],
    "promise12_test": [Span("cases", 30, 30), Span("image side", 256, 512)],
}
