"""A study file, read and checked whole before anything is scheduled."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from prostaflow.errors import UserError
from prostaflow.imaging.tasks import GLAND, Task, task_named
from prostaflow.methods.registry import resolve_method
from prostaflow.papers.registry import require_fit_for_paper
from prostaflow.pipeline.gland_volumes import gland_volumes
from prostaflow.study.cohorts import Cohort, load_cohort
from prostaflow.study.method import Method
from prostaflow.study.paths import ResultPaths, store_path
from prostaflow.study.patients import identify_patients
from prostaflow.study.settings import StudySettings, read_settings
from prostaflow.study.study import Study, StudyData, pretraining_cohorts, split_study
from prostaflow.study.sweeps import expanded
from prostaflow.study.validation import suggest


def load_study(path: Path, overrides: Mapping[str, object] | None = None) -> Study:
    return with_splits(load_data(path, overrides), path)


def with_splits(data: StudyData, path: Path) -> Study:
    with _errors_naming(path):
        study = split_study(data, gland_volumes)
        own = tuple(f"{study.paths.phantoms(name)}/" for name in study.cohorts)
        _refuse_among_results(study.paths, [("models", each) for each in study.other_files if not each.startswith(own)])
        return study


def load_data(path: Path, overrides: Mapping[str, object] | None = None) -> StudyData:
    with _errors_naming(path):
        settings, folder = read_settings(path.absolute(), overrides or {}), path.absolute().parent
        paths, task = ResultPaths(settings.name), task_named(settings.task, settings.regions)
        entries, variants = expanded(settings.models)
        methods = {name: resolve_method(name, given, task, folder) for name, given in entries.items()}
        pretrain = pretraining_cohorts(methods)
        for name, cohort in pretrain.items():
            if cohort not in settings.cohorts:
                raise UserError(
                    f"models.{name}.pretrain: no cohort is named `{cohort}`. {suggest(cohort, settings.cohorts)}"
                )
        require_fit_for_paper(settings, methods)
        in_setups = {name for setup in settings.setups.values() for name in (*setup.train, *setup.test)}
        cohorts = {
            name: load_cohort(
                name,
                given,
                task if name in in_setups else GLAND,
                folder,
                paths,
                partial(_channels, name, settings, methods),
            )
            for name, given in settings.cohorts.items()
        }
        store = store_path(folder, settings.store)
        _refuse_among_results(paths, [("store", store), *_given_files(cohorts)])
        used = {name: cohort for name, cohort in cohorts.items() if name in in_setups or name in pretrain.values()}
        return StudyData(
            settings, task, paths, store, used, methods, variants, *identify_patients(list(cohorts.values()), used)
        )


@contextmanager
def _errors_naming(path: Path) -> Iterator[None]:
    try:
        yield
    except UserError as error:
        raise UserError(f"{path}: {error}") from error


def _channels(cohort: str, settings: StudySettings, methods: Mapping[str, Method], its_task: Task) -> set[str]:
    """Those that some model sees of it."""
    setups = [setup for setup in settings.setups.values() if setup.train]
    is_tested, is_trained_on = (any(cohort in getattr(each, side) for each in setups) for side in ("test", "train"))
    names, pretrain = set(), pretraining_cohorts(methods)
    for name, method in methods.items():
        if is_tested or is_trained_on:
            names |= method.channels(has_zones=is_tested or its_task != GLAND)
        if pretrain.get(name) == cohort:
            names.update(method.networks[0].channels)
    return names


def _given_files(cohorts: Mapping[str, Cohort]) -> Iterator[tuple[str, str]]:
    for cohort in (cohort for cohort in cohorts.values() if not cohort.is_synthetic):
        for case in cohort.cases:
            paths = [*case.files.values(), *(each.path for each in case.channels.values())]
            yield from ((f"cohorts.{cohort.name}", path) for path in paths)


def _refuse_among_results(paths: ResultPaths, kept: list[tuple[str, str]]) -> None:
    """Folders of results are deleted before they are made again. Each path comes after its key."""
    root = os.path.realpath(paths.root) + os.sep
    for key, path in kept:
        if os.path.realpath(path).startswith(root):
            raise UserError(
                f"{key}: {path} is inside {paths.root}, which the study rewrites. Move it, or change `name`."
            )
