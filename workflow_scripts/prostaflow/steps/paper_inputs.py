"""What the steps that make the papers' tables both read."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

from prostaflow.report.csv_files import read_csv
from prostaflow.report.faithfulness import Design
from prostaflow.scoring.columns import STATISTICS
from prostaflow.study.roles import KEPT_OUT


def read_study(inputs: dict[str, Path], settings: dict[str, Any]) -> tuple[list[dict[str, Any]], Design]:
    """The summary's rows, and the study's design."""
    cases = defaultdict(list)
    for role, path in inputs.items():
        if role.startswith("case/"):
            cases[role.split("/")[1]].append(json.loads(path.read_bytes()))
    sifted = {row["cohort"] for row in read_csv(inputs["splits"]) if row["reason"] == KEPT_OUT}
    return read_csv(inputs["summary"], STATISTICS), Design(settings, cases, sifted)
