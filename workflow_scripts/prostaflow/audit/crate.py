"""An export's manifest, and checking an export with nothing else at hand."""

import json
from collections import defaultdict
from collections.abc import Iterator
from math import isclose, isnan
from pathlib import Path

from prostaflow.errors import UserError
from prostaflow.report.csv_files import read_csv
from prostaflow.scoring.columns import METRICS, STATISTICS
from prostaflow.scoring.summary import GROUP, summarise
from prostaflow.store.files import digest_file

MANIFEST = "manifest-sha256.txt"
_REWRITTEN = ("splits.csv", "tables/cases.csv")


def _digests(crate: Path) -> dict[str, str]:
    files = (path for path in sorted(crate.rglob("*")) if path.is_file() and path != crate / MANIFEST)
    return {path.relative_to(crate).as_posix(): digest_file(path) for path in files}


def write_manifest(crate: Path) -> None:
    """In the format of `sha256sum --check`."""
    (crate / MANIFEST).write_text("".join(f"{digest}  {name}\n" for name, digest in _digests(crate).items()), "utf-8")


def verify(crate: Path) -> list[str]:
    """The faults, if any."""
    if not (crate / MANIFEST).is_file():
        raise UserError(f"{crate} has no {MANIFEST}. Give a folder that `prostaflow export` wrote.")
    lines = (line.partition("  ") for line in (crate / MANIFEST).read_text("utf-8", "replace").splitlines())
    listed, found = {name: digest for digest, _, name in lines}, _digests(crate)
    faults = [
        f"{name} is {'missing' if name not in found else 'altered' if name in listed else 'not in the manifest'}"
        for name in sorted(listed | found)
        if listed.get(name) != found.get(name)
    ]
    return faults or [*_unrecorded(crate, found), *_leaks(crate), *_wrong_summaries(crate)]


def _unrecorded(crate: Path, found: dict[str, str]) -> Iterator[str]:
    for record in json.loads((crate / "records.json").read_bytes()):
        for name, digest in record["outputs"].items():
            if name in found and name not in _REWRITTEN and found[name] != digest:
                yield f"{name} is not what {record['job']} wrote"


def _leaks(crate: Path) -> Iterator[str]:
    roles = defaultdict(set)
    for row in read_csv(crate / "splits.csv"):
        roles[row["setup"], row["fold"], row["patient"]].add(row["role"])
    for row in read_csv(crate / "tables/cases.csv"):
        roles[row["setup"], row["fold"], row["patient"]].add("test")
    for (setup, fold, patient), held in roles.items():
        if "test" in held and held & {"train", "pretrain"}:
            yield f"{patient} is on both sides of {setup}/fold{fold}"


def _wrong_summaries(crate: Path) -> Iterator[str]:
    rebuilt = {
        tuple(row[column] for column in GROUP): row for row in summarise(read_csv(crate / "tables/cases.csv", METRICS))
    }
    for row in read_csv(crate / "tables/summary.csv", STATISTICS):
        group = tuple(row[column] for column in GROUP)
        pairs = (
            (row[column], rebuilt.get(group, {}).get(column, float("nan"))) for column in STATISTICS if column in row
        )
        if not all(isclose(stated, found, abs_tol=1e-4) or (isnan(stated) and isnan(found)) for stated, found in pairs):
            yield f"tables/summary.csv: {'/'.join(group)} does not follow from tables/cases.csv"
