"""Setting a crate's study up in a new folder, with a reviewer's own copies of its files."""

import json
import os
import shutil
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import cycle
from pathlib import Path

import yaml

from prostaflow.audit.earlier_defaults import with_earlier_defaults
from prostaflow.audit.rerun_files import FOLDER, HIDDEN_SERIES, PLACE, PLACES, STUDY, hidden_series, secret_of
from prostaflow.engine.files import digest_file
from prostaflow.engine.sources import files_below, joined_digest, source_files
from prostaflow.engine.step import Nothing
from prostaflow.engine.typed import Json
from prostaflow.errors import UserError
from prostaflow.imaging.formats.dicom_files import dicom_files, without_value_warnings
from prostaflow.imaging.formats.dicom_series import SERIES_NAMES, image_series
from prostaflow.imaging.tasks import task_named
from prostaflow.report.csv_files import read_csv
from prostaflow.steps import phantoms
from prostaflow.study.case_table import table_as_csv
from prostaflow.study.layouts import phantom_rows
from prostaflow.study.settings import read_settings

_MAX_LISTED = 10


def runs_own_code(crate: Path) -> bool:
    def names_code(keys: object) -> bool:
        return isinstance(keys, dict) and any(
            str(key).rpartition(".")[2] in ("architecture", "loss", "vary") or names_code(value)
            for key, value in keys.items()
        )

    return any(map(names_code, read_settings(crate / FOLDER / STUDY, {}).models.values()))


def set_up(crate: Path, records: Sequence[Json], folders: Sequence[Path], out: Path) -> None:
    """A case is named by its place and its pseudonym, as in 3-case-00017."""
    settings = read_settings(crate / FOLDER / STUDY, {})
    if settings.store:
        raise UserError(f"{crate} names a store, which no export does. Ask its author for another.")
    expected = {name: digest for record in records for name, digest in record["request"]["inputs"].items()}
    stored = json.loads((crate / "settings.json").read_bytes())
    found = _files_by_digest([*folders, *_write_phantoms(stored["cohorts"], out)])
    tables = {name: read_csv(crate / FOLDER / f"{name}.csv") for name in settings.cohorts}
    cells = [(row, column) for rows in tables.values() for row in rows for column in row if row[column] in expected]
    if missing := [f"the {column} of {row['case']}" for row, column in cells if expected[row[column]] not in found]:
        raise UserError(
            f"{len(missing):,} of the study's {len(cells):,} files are not among the --scans, such as "
            f"{', '.join(missing[:_MAX_LISTED])}. Files are known by their bytes, so give the very ones that the "
            "author used, under any names. The author's pseudonyms file says which they are."
        )
    # Files with equal bytes, such as two empty masks, each get a copy of their own.
    copies = {digest: cycle(paths) for digest, paths in found.items()}
    path_of = {name: next(copies[expected[name]]) for name in sorted({row[column] for row, column in cells})}
    for row, column in cells:
        row[column] = path_of[row[column]]
    shutil.copytree(crate / FOLDER, out, dirs_exist_ok=True)
    ids = {}
    for name, rows in tables.items():
        for row in rows:
            place = (int(row.pop(PLACE)) - secret_of(row["image"])) % PLACES
            ids[row["case"]] = f"{place}-{row['case']}"
            row["case"] = ids[row["case"]]
            row |= dict(_named_series(row))
        (out / f"{name}.csv").write_bytes(table_as_csv(rows))
    keys = yaml.safe_load((out / STUDY).read_bytes())
    for setup in (setup for setup in keys["setups"].values() if "holdout" in setup):
        setup["holdout"] = [ids[case] for case in setup["holdout"]]
    task = task_named(settings.task, settings.regions)
    for name, trained in stored["resolved_models"].items():
        keys["models"][name] = with_earlier_defaults(name, keys["models"][name], trained, task, out)
    (out / STUDY).write_text(yaml.safe_dump(keys, sort_keys=False, allow_unicode=True), "utf-8")


def _write_phantoms(cohorts: Json, out: Path) -> Iterator[Path]:
    for number, cohort in enumerate(cohorts.values()):
        if cohort["layout"] == "phantoms":
            if not (folder := out / f"phantoms/{number}").exists():
                folder.mkdir(parents=True)
                rows = [row.cells for row in phantom_rows(cohort["scanner"], cohort["patients"])]
                phantoms.run(Nothing(), phantoms.Settings(cohort["scanner"], rows), folder)
            yield folder


def _files_by_digest(folders: Sequence[Path]) -> dict[str, list[str]]:
    """Of each file, each header with its data, and each folder of several files."""
    found, within = defaultdict(list), defaultdict(list)
    for folder in map(os.path.abspath, folders):
        digests = {file: digest_file(file) for file in files_below(folder, follow_links=True)}
        for file, digest in digests.items():
            found[joined_digest(sorted(digests.get(each) or digest_file(each) for each in source_files(file)))].append(
                file
            )
            for parent in Path(file).relative_to(folder).parents:
                within[str(Path(folder, parent))].append(digest)
    for folder, held in within.items():
        if len(held) > 1:
            found[joined_digest(sorted(held))].append(folder)
    # A folder that holds only a header and its data has their digest too.
    return {digest: [path for path in paths if os.path.isfile(path)] or paths for digest, paths in found.items()}


@without_value_warnings()
def _named_series(row: Mapping[str, str]) -> list[tuple[str, str]]:
    """Each series that the crate has hidden, by its column."""
    named = []
    for column, cell in row.items():
        if column.endswith("series") and cell.startswith(HIDDEN_SERIES):
            held = image_series(dicom_files(Path(row[column.removesuffix("series").rstrip("_") or "image"])))
            names = {name for series in held for keyword in SERIES_NAMES for name in series.values(keyword)}
            named += [(column, name) for name in names if hidden_series(name) == cell]
    return named
