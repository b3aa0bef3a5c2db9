"""Whether a rerun of a crate gave its results."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from math import isnan
from pathlib import Path

from prostaflow.engine.files import digest_file
from prostaflow.engine.typed import Json
from prostaflow.report.csv_files import read_csv
from prostaflow.scoring.columns import METRICS, Row, repeat_of

IDENTICAL = "identical"
_PLACE = re.compile(r"\b\d+-(?=case-\d+)")
_KINDS = {
    "cohorts/*/*/*.nii.gz": "scans and references",
    "channels/*": "channels",
    "*/model/weights.safetensors": "weights",
    "runs/*/predictions/*": "masks",
}


def matches(crate: Path, records: Sequence[Json], results: Path) -> Iterator[tuple[str, str, str]]:
    """Each cohort's, run's and table's name, what of it is compared, and how it came out."""
    files = {
        _PLACE.sub("", path.relative_to(results).as_posix()): path for path in results.rglob("*") if path.is_file()
    }
    outcomes = defaultdict(list)
    for record in records:
        for name, digest in record["outputs"].items():
            if kind := next((kind for pattern, kind in _KINDS.items() if fnmatchcase(name, pattern)), None):
                outcomes[record["job"].partition("/")[2], kind].append(
                    name in files and digest_file(files[name]) == digest
                )
    for (name, kind), same in sorted(outcomes.items(), key=lambda item: ("/" in item[0][0], item[0][0])):
        yield name, kind, IDENTICAL if all(same) else f"{same.count(False)} of {len(same)} differ"
    yield "cases.csv", "table", _case_differences(crate / "tables/cases.csv", results / "tables/cases.csv")
    # A paper's own tables need the real ids, and are not made again.
    for table in sorted(crate.glob("tables/*.csv")):
        if table.name != "cases.csv" and (again := files.get(f"tables/{table.name}")):
            yield table.name, "table", IDENTICAL if table.read_bytes() == again.read_bytes() else "differs"


def _case_differences(expected: Path, found: Path) -> str:
    then, now = ({_name(row): row for row in read_csv(path, METRICS)} for path in (expected, found))
    if then.keys() != now.keys():
        return "it has other rows"
    largest = {
        metric: max(
            (_difference(row[metric], now[name][metric]) for name, row in then.items() if metric in row), default=0
        )
        for metric in METRICS
    }
    shown = ", ".join(f"{largest[metric]:.4f} in {metric}" for metric in ("dsc_pct", "hd95_mm", "ravd_pct"))
    return f"differs by at most {shown}" if any(largest.values()) else IDENTICAL


def _name(row: Row) -> tuple[str, ...]:
    return row["model"], row["setup"], row["fold"], repeat_of(row), _PLACE.sub("", row["case"]), row["region"]


def _difference(first: float, second: float) -> float:
    return 0 if isnan(first) and isnan(second) else abs(first - second)
