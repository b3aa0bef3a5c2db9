"""A study file, read and checked whole before anything is scheduled."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from prostaflow.errors import UserError
from prostaflow.study.cohorts import Case, Cohort, load_cohort, resolve_path
from prostaflow.study.models import Model, resolve_model
from prostaflow.study.paths import DEFAULT_STORE, ResultPaths
from prostaflow.study.patients import identify_patients
from prostaflow.study.settings import StudySettings, read_settings
from prostaflow.study.splits import Split, make_splits


@dataclass(frozen=True)
class Study:
    settings: StudySettings
    paths: ResultPaths
    store: str
    cohorts: dict[str, Cohort]
    patient_of: dict[Case, int]
    models: dict[str, Model]
    splits: list[Split]


def load_study(path: Path, overrides: Mapping[str, Any] | None = None) -> Study:
    try:
        return _load(path.absolute(), overrides or {})
    except UserError as error:
        raise UserError(f"{path}: {error}") from error


def _load(path: Path, overrides: Mapping[str, Any]) -> Study:
    settings = read_settings(path, overrides)
    paths = ResultPaths(settings.name)
    models = {name: resolve_model(name, given, settings.task) for name, given in settings.models.items()}
    cohorts = {
        name: load_cohort(name, each, settings.task, path.parent, paths) for name, each in settings.cohorts.items()
    }
    store = resolve_path(path.parent, settings.store) if settings.store else DEFAULT_STORE
    _refuse_data_among_results(paths, cohorts, store)
    patient_of = identify_patients(cohorts.values())
    return Study(settings, paths, store, cohorts, patient_of, models, make_splits(settings, cohorts, patient_of))


def _refuse_data_among_results(paths: ResultPaths, cohorts: Mapping[str, Cohort], store: str) -> None:
    """Folders of results are deleted before they are made again."""
    root = os.path.realpath(paths.root) + os.sep
    kept = [("store", store)]
    for cohort in cohorts.values():
        if not cohort.is_synthetic:
            kept += [(f"cohorts.{cohort.name}", path) for case in cohort.cases for path in case.files.values()]
    for key, path in kept:
        if os.path.realpath(path).startswith(root):
            raise UserError(
                f"{key}: {path} is inside {paths.root}, which the study rewrites. Move it, or change `name`."
            )
