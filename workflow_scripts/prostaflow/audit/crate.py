"""An export's manifest, and checking an export with nothing else at hand."""

import json
from collections.abc import Iterable, Iterator, Sequence
from math import isclose, isnan, nan
from pathlib import Path

from prostaflow.audit.crate_claims import leaks, wrong_settings, wrong_splits
from prostaflow.engine.files import digest_file, digest_json
from prostaflow.engine.typed import Json
from prostaflow.errors import UserError
from prostaflow.report.csv_files import read_csv
from prostaflow.scoring.columns import METRICS, STATISTICS, Row
from prostaflow.scoring.summary import GROUP, summarise

MANIFEST = "manifest-sha256.txt"
# The export writes these itself, with pseudonyms or without paths.
_REWRITTEN = ("settings.json", "splits.csv", "tables/cases.csv")
_UNRECORDED = ("records.json", "ro-crate-metadata.json")
_COUNTS = ("n", "scans", "folds", "failures", "unscored", "repeats")


def _digests(crate: Path) -> dict[str, str]:
    files = (path for path in sorted(crate.rglob("*")) if path.is_file() and path != crate / MANIFEST)
    return {path.relative_to(crate).as_posix(): digest_file(path) for path in files}


def write_manifest(crate: Path) -> None:
    """In the format of `sha256sum --check`."""
    (crate / MANIFEST).write_bytes(_manifest(_digests(crate)))


def manifest_bytes(names: Iterable[str]) -> int:
    """How long the manifest of these files will be."""
    return len(_manifest(dict.fromkeys(names, digest_json(""))))


def _manifest(digests: dict[str, str]) -> bytes:
    return "".join(f"{digest}  {name}\n" for name, digest in digests.items()).encode()


def export_record(crate: Path) -> Json:
    outputs = {
        name: digest for name, digest in _digests(crate).items() if name in _REWRITTEN or name.startswith("rerun/")
    }
    return {"job": "export", "request": {"step": "export", "inputs": {}}, "outputs": outputs}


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
    try:
        return faults or list(_contradictions(crate, found))
    except (KeyError, IndexError, TypeError, ValueError, AttributeError, OSError, UserError) as error:
        return [f"its records, settings or tables are not as an export writes them ({error!r})"]


def _contradictions(crate: Path, found: dict[str, str]) -> Iterator[str]:
    records = json.loads((crate / "records.json").read_bytes())
    splits, cases = read_csv(crate / "splits.csv"), read_csv(crate / "tables/cases.csv", METRICS)
    yield from _wrong_summaries(read_csv(crate / "tables/summary.csv", STATISTICS), cases)
    yield from leaks(splits, cases)
    yield from wrong_splits(splits, cases, records)
    yield from wrong_settings(crate, splits, records)
    yield from _unrecorded(records, found)


def _unrecorded(records: list[Row], found: dict[str, str]) -> Iterator[str]:
    recorded = {*_UNRECORDED, *_REWRITTEN}
    for record in records:
        recorded.update(record["outputs"])
        for name, digest in record["outputs"].items():
            if name not in found:
                if record["job"].startswith(("train/", "pretrain/")):
                    yield f"{name}, which {record['job']} wrote, is missing"
            elif found[name] != digest and (name not in _REWRITTEN or record["job"] == "export"):
                yield f"{name} is not what {record['job']} wrote"
    yield from (f"{name} has no record" for name in found if name not in recorded)


def _wrong_summaries(summary: Sequence[Row], cases: Sequence[Row]) -> Iterator[str]:
    stated, rebuilt = (
        {tuple(row[column] for column in GROUP): row for row in rows} for rows in (summary, summarise(cases))
    )
    for group in stated | rebuilt:
        if group not in stated or group not in rebuilt or not _agree(stated[group], rebuilt[group]):
            yield f"tables/summary.csv: {'/'.join(group)} does not follow from tables/cases.csv"


def _agree(stated: Row, rebuilt: Row) -> bool:
    pairs = (
        (float(nan if stated[column] == "" else stated[column]), rebuilt.get(column, nan))
        for column in (*_COUNTS, *STATISTICS)
        if column in stated
    )
    return all(isclose(first, second, abs_tol=1e-4) or (isnan(first) and isnan(second)) for first, second in pairs)
