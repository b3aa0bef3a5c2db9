"""A study file, read and checked whole before anything is scheduled."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from prostaflow.errors import UserError
from prostaflow.learning.recipes import ZNET_FRAMES
from prostaflow.store.files import digest_json
from prostaflow.study.cohorts import Case, Cohort, load_cohort, resolve_path
from prostaflow.study.models import Model, resolve_model
from prostaflow.study.paths import DEFAULT_STORE, ResultPaths
from prostaflow.study.patients import Link, identify_patients
from prostaflow.study.settings import StudySettings, read_settings
from prostaflow.study.splits import Split, make_splits, pretraining_cases
from prostaflow.study.validation import suggest

_MAX_LISTED = 40


@dataclass(frozen=True)
class StudyData:
    """A study before it is split, which is all that checking its data takes."""

    settings: StudySettings
    paths: ResultPaths
    store: str
    cohorts: dict[str, Cohort]
    """Those that some setup or model uses."""
    models: dict[str, Model | None]
    """None is the control that has no network."""
    patient_of: dict[Case, int]
    patient_links: list[Link]
    """Why cases with different `patient` values are one person."""

    @property
    def cases(self) -> list[Case]:
        return [case for cohort in self.cohorts.values() for case in cohort.cases]


@dataclass(frozen=True)
class Study(StudyData):
    splits: list[Split]
    pretraining: dict[str, list[Case]]
    """The cases that pre-train each model that has `pretrain`."""

    def digest(self) -> str:
        """Of what the user declared, whatever this release makes of it."""
        # The audit checks who is one person for itself, so these may be added to a finished study.
        left_out = {"store": True, "cohorts": {"__all__": {"hospital", "ignore_dicom_ids"}}}
        settings = self.settings.model_dump(exclude=left_out, exclude_unset=True)  # type: ignore[arg-type]
        cases = {
            name: [(case.id, case.patient, case.fold, case.series, case.files) for case in cohort.cases]
            for name, cohort in self.cohorts.items()
        }
        return digest_json([settings, cases])

    @property
    def is_synthetic(self) -> bool:
        return any(cohort.is_synthetic for cohort in self.cohorts.values())

    @property
    def networks(self) -> dict[str, Model]:
        return {name: model for name, model in self.models.items() if model}


def load_study(path: Path, overrides: Mapping[str, Any] | None = None) -> Study:
    data = load_data(path, overrides)
    try:
        return split_study(data)
    except UserError as error:
        raise UserError(f"{path}: {error}") from error


def load_data(path: Path, overrides: Mapping[str, Any] | None = None) -> StudyData:
    try:
        return _load(path.absolute(), overrides or {})
    except UserError as error:
        raise UserError(f"{path}: {error}") from error


def split_study(data: StudyData) -> Study:
    if refused := [f"cohorts.{name}: {why}" for name, cohort in data.cohorts.items() for _, why in cohort.refused]:
        more = [f"and {len(refused) - _MAX_LISTED} more, which `prostaflow check` lists."]
        raise UserError("\n".join(refused[:_MAX_LISTED] + more * (len(refused) > _MAX_LISTED)))
    splits = make_splits(data.settings, data.cohorts, data.patient_of)
    pretraining = {
        name: pretraining_cases(name, data.cohorts[cohort], splits, data.patient_of)
        for name, cohort in _pretraining_cohorts(data.models).items()
    }
    return Study(**vars(data), splits=splits, pretraining=pretraining)


def _load(path: Path, overrides: Mapping[str, Any]) -> StudyData:
    settings = read_settings(path, overrides)
    paths = ResultPaths(settings.name)
    models = {name: resolve_model(name, given, settings.task) for name, given in settings.models.items()}
    pretrain = _pretraining_cohorts(models)
    for name, cohort in pretrain.items():
        if cohort not in settings.cohorts:
            raise UserError(
                f"models.{name}.pretrain: no cohort is named `{cohort}`. {suggest(cohort, settings.cohorts)}"
            )
    _require_papers_models(settings, models)
    in_setups = {name for setup in settings.setups.values() for name in (*setup.train, *setup.test)}
    cohorts = {
        name: load_cohort(name, given, settings.task if name in in_setups else "gland", path.parent, paths)
        for name, given in settings.cohorts.items()
    }
    store = resolve_path(path.parent, settings.store) if settings.store else DEFAULT_STORE
    _refuse_data_among_results(paths, cohorts, store)
    used = {name: cohort for name, cohort in cohorts.items() if name in in_setups or name in pretrain.values()}
    return StudyData(settings, paths, store, used, models, *identify_patients(list(cohorts.values()), used))


def _pretraining_cohorts(models: Mapping[str, Model | None]) -> dict[str, str]:
    firsts = {name: model.first_stage for name, model in models.items() if model}
    return {name: model.pretraining.pretrain for name, model in firsts.items() if model.pretraining.pretrain}


def _require_papers_models(settings: StudySettings, models: Mapping[str, Model | None]) -> None:
    networks = [model for model in models.values() if model and not model.recipe.is_control]
    tests = any(setup.test for setup in settings.setups.values())
    if settings.paper == "rundo2019" and not (settings.task == "zones" and networks and tests):
        raise UserError("paper: `rundo2019` needs `task: zones`, a model that is not a control, and a cohort to test.")
    has_znet = any(model.recipe_name == "znet" and model.preparation.frame in ZNET_FRAMES for model in networks)
    validates = any(set(setup.train) & set(setup.test) for setup in settings.setups.values())
    if settings.paper == "znet2019" and not (settings.task == "gland" and has_znet and validates):
        raise UserError(
            "paper: `znet2019` needs `task: gland`, a `znet` model, and a setup that tests a training cohort."
        )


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
