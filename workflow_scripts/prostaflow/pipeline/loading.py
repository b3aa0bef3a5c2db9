"""A study file, read and checked whole before anything is scheduled."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from prostaflow.errors import UserError
from prostaflow.imaging.tasks import GLAND, TASKS
from prostaflow.methods.registry import resolve_method
from prostaflow.papers.registry import require_fit_for_paper
from prostaflow.study.cohorts import Cohort, load_cohort, resolve_path
from prostaflow.study.paths import DEFAULT_STORE, ResultPaths
from prostaflow.study.patients import identify_patients
from prostaflow.study.settings import read_settings
from prostaflow.study.study import Study, StudyData, pretraining_cohorts, split_study
from prostaflow.study.validation import suggest


def load_study(path: Path, overrides: Mapping[str, object] | None = None) -> Study:
    data = load_data(path, overrides)
    with _errors_naming(path):
        return split_study(data)


def load_data(path: Path, overrides: Mapping[str, object] | None = None) -> StudyData:
    with _errors_naming(path):
        settings, folder = read_settings(path.absolute(), overrides or {}), path.absolute().parent
        paths, task = ResultPaths(settings.name), TASKS[settings.task]
        methods = {name: resolve_method(name, given, task) for name, given in settings.models.items()}
        pretrain = pretraining_cohorts(methods)
        for name, cohort in pretrain.items():
            if cohort not in settings.cohorts:
                raise UserError(
                    f"models.{name}.pretrain: no cohort is named `{cohort}`. {suggest(cohort, settings.cohorts)}"
                )
        require_fit_for_paper(settings, methods)
        in_setups = {name for setup in settings.setups.values() for name in (*setup.train, *setup.test)}
        cohorts = {
            name: load_cohort(name, given, task if name in in_setups else GLAND, folder, paths)
            for name, given in settings.cohorts.items()
        }
        store = resolve_path(folder, settings.store) if settings.store else DEFAULT_STORE
        _refuse_data_among_results(paths, cohorts, store)
        used = {name: cohort for name, cohort in cohorts.items() if name in in_setups or name in pretrain.values()}
        return StudyData(settings, task, paths, store, used, methods, *identify_patients(list(cohorts.values()), used))


@contextmanager
def _errors_naming(path: Path) -> Iterator[None]:
    try:
        yield
    except UserError as error:
        raise UserError(f"{path}: {error}") from error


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
