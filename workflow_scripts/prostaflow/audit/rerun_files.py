"""What a crate holds so that it can be run again: the study file, its tables, the user's code and the versions."""

import hashlib
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path

import yaml

from prostaflow.audit.pseudonyms import Pseudonyms, shuffled_names
from prostaflow.engine.files import digest_file, digest_json
from prostaflow.engine.records import Record
from prostaflow.engine.sources import source_files
from prostaflow.engine.typed import Json
from prostaflow.learning.models import Model
from prostaflow.methods.outside import OutsidePredictions
from prostaflow.report.csv_files import write_csv
from prostaflow.scoring.columns import Row
from prostaflow.study.cohorts import Case, Cohort
from prostaflow.study.study import Study
from prostaflow.study.sweeps import expanded

FOLDER, STUDY, VERSIONS = "rerun", "study.yaml", "versions.txt"
PLACE, PLACES, HIDDEN_SERIES = "place", 2**32, "series-"
_STUDY_KEYS = {"name", "task", "regions", "seed", "folds", "repeats", "subgroups", "surface_tolerance_mm", "report"}
_COHORT_KEYS = {"mask_grid", "mask_gaps", "reverse_masks", "any_contrast", "ignore_dicom_references", "cite"}


def write_rerun_files(study: Study, names: Pseudonyms, records: Iterable[Record], folder: Path) -> None:
    folder.mkdir()
    # Copies of a scan are found again by the rerun, and may lie in different folds.
    people = shuffled_names("person", study.patient_of.values())
    for cohort in study.cohorts.values():
        rows = [
            {"case": names.case(case), "patient": people[study.patient_of[case]]} | _cells(study, case, place, names)
            for place, case in enumerate(cohort.cases)
        ]
        write_csv(folder / f"{cohort.name}.csv", sorted(rows, key=lambda row: row["case"]))
    keys = study.settings.model_dump(include=_STUDY_KEYS, exclude_defaults=True) | {
        "cohorts": {name: _cohort(cohort) for name, cohort in study.cohorts.items()},
        "setups": {name: _setup(study, name, names) for name in study.settings.setups},
        "models": {
            name: _model(study, name, given, folder) for name, given in expanded(study.settings.models)[0].items()
        },
    }
    header = "# `prostaflow reproduce` runs this, once it has found the file of each pseudonym in the tables.\n"
    (folder / STUDY).write_text(header + yaml.safe_dump(keys, sort_keys=False, allow_unicode=True), "utf-8")
    versions = sorted({item for record in records for item in record.request["versions"].items()})
    lines = (f"# Python {version}" if name == "python" else f"{name}=={version}" for name, version in versions)
    (folder / VERSIONS).write_text("".join(f"{line}\n" for line in lines))


def secret_of(scan: str) -> int:
    """A number that only those who have the scan can work out."""
    with open(min(source_files(scan), key=digest_file), "rb") as file:
        return int(hashlib.file_digest(file, "blake2b").hexdigest(), 16) % PLACES


def hidden_series(name: str) -> str:
    """A description or UID may identify a patient."""
    return name if name.isdecimal() else f"{HIDDEN_SERIES}{digest_json(name)[:16]}"


def _cells(study: Study, case: Case, place: int, names: Pseudonyms) -> Row:
    # The cases' order decides the batches, and would give away the order of their ids.
    cells: Row = {PLACE: (place + secret_of(case.files["image"])) % PLACES, "fold": study.fold_of.get(case, "")}
    cells |= dict.fromkeys(study.cohorts[case.cohort].task.own_regions & case.row.cells.keys(), "")
    cells |= {column: names.path(path) for column, path in case.files.items()}
    cells |= {column: values.get(case, "") for column, values in study.subgroups.items()}
    series = {"series": case.series} | {f"{name}_series": each.part.series for name, each in case.channels.items()}
    cells |= {column: hidden_series(name) for column, name in series.items() if name}
    cells |= {name: names.path(each.path) for name, each in case.channels.items()}
    for name, method in study.methods.items():
        if isinstance(method, OutsidePredictions):
            own = (run for run, split in study.runs_of(name).items() if case in split.test)
            cells |= {
                _column(study, name, run.setup, run.fold): names.path(method.path(study, run, case)) for run in own
            }
    return cells


def _column(study: Study, model: str, setup: str, fold: int | str) -> str:
    return f"outside{list(study.methods).index(model)}/{setup}/{fold}"


def _cohort(cohort: Cohort) -> Json:
    keys = {"cases": f"{cohort.name}.csv", "hospital": "crate", "ignore_dicom_ids": True, "labels": cohort.labels}
    parts = {name: vars(each.part) for case in cohort.cases[:1] for name, each in case.channels.items()}
    channels = {
        name: {key: part[key] for key in ("volume", "b_value") if part[key] is not None} for name, part in parts.items()
    }
    keys |= {"channel": cohort.channel, "channels": channels}
    given = cohort.settings.model_dump(include=_COHORT_KEYS, exclude_unset=True)
    return {key: value for key, value in keys.items() if value not in (None, {})} | given


def _setup(study: Study, name: str, names: Pseudonyms) -> Json:
    given = study.settings.setups[name]
    keys = given.model_dump(exclude_defaults=True)
    if given.holdout:
        pool = (case for cohort in given.train for case in study.cohorts[cohort].cases)
        keys["holdout"] = sorted(names.case(case) for case in pool if {case.id, case.key}.intersection(given.holdout))
    return keys


def _model(study: Study, name: str, given: Mapping[str, object], folder: Path) -> Json:
    method, keys = study.methods[name], dict(given)
    if method.is_outside:
        return keys | {"predictions": f"{{{_column(study, name, '{setup}', '{fold}')}}}"}
    files = [_copied_files(model, f"{name}/{model.task.name}", folder) for model in method.networks]
    if len(files) < 2:
        return keys | (files[0] if files else {})
    keys = {key: value for key, value in keys.items() if key not in files[0] | files[1]}
    for model, own in zip(method.networks, files, strict=True):
        stage = keys.get(key := f"{model.task.name}_stage")
        if own:
            keys[key] = (stage if isinstance(stage, dict) else {}) | own
    return keys


def _copied_files(model: Model, below: str, folder: Path) -> dict[str, str]:
    """The settings that name files, with those files' places in `folder`."""
    keys: dict[str, str] = {}
    if code := model.own_code:
        code.write(folder / "code" / below)
        keys |= {
            key: f"code/{below}/{name}"
            for key, name in (("architecture", code.architecture), ("loss", code.loss))
            if name
        }
    if model.first_weights:
        keys["start_from"] = f"start/{below}"
        shutil.copytree(
            Path(model.first_weights).parent, folder / keys["start_from"], ignore=shutil.ignore_patterns(".*")
        )
    return keys
