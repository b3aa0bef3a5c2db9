"""Roughly how long each job takes, before its inputs exist."""

from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from prostaflow.engine.files import digest_json
from prostaflow.engine.sources import joined_digest
from prostaflow.engine.staleness import Results
from prostaflow.engine.step import Machine
from prostaflow.engine.tickets import PLAIN_ENVIRONMENT, Job, Unit
from prostaflow.errors import UserError
from prostaflow.imaging.tasks import task_named
from prostaflow.learning.costs import CPU_THREADS, step_seconds
from prostaflow.pipeline.kept_trainings import TRAINING_STEPS
from prostaflow.report.csv_files import read_csv
from prostaflow.scoring.columns import Row, case_key
from prostaflow.steps import describe_model, train, train_nnunet
from prostaflow.study.paths import ResultPaths

# Until `check` has counted them.
_USUAL_SLICES = {"slices": 26, "gland_slices": 15}
_PLAIN_START_S, _FRAMEWORK_START_S, _CASE_S = 1, 6, 0.2


class Estimates:
    def __init__(self, paths: ResultPaths, jobs: Iterable[Job], results: Results) -> None:
        self._paths, self._jobs, self._results = paths, {job.name: job for job in jobs}, results

    def seconds(self, name: str, machine: Machine, threads: int = CPU_THREADS, is_stored: bool = False) -> float:
        job = self._jobs[name]
        if job.environment == PLAIN_ENVIRONMENT or is_stored:
            return _PLAIN_START_S + _CASE_S * len(job.units) / threads
        seconds = _FRAMEWORK_START_S + _CASE_S * len(job.units)
        if job.units[0].step == train.STEP.name:
            _, model = describe_model.STEP.arguments(job.units[1])
            seconds += training_steps(job, self._counted) * step_seconds(model, model.training_side, machine, threads)
        elif job.units[0].step == train_nnunet.STEP.name:
            _, settings = train_nnunet.STEP.arguments(job.units[0])
            without_cases = train_nnunet.STEP.unit(train_nnunet.Inputs([], []), settings, {})
            seconds += 60 * train_nnunet.STEP.size_of(without_cases, machine).minutes
        return seconds

    def stored_trainings(self, to_run: Collection[str], forced: Collection[str]) -> set[str]:
        """Of the jobs to run, those that will find their model in the store. Only unchanging inputs can show that."""
        stored = set()
        for job in (self._jobs[name] for name in to_run if name not in forced):
            if job.units and (unit := job.units[0]).step in TRAINING_STEPS:
                key = None if any(need in to_run for need in job.needs) else present_key(unit, self._results)
                if unit.kept_record or (key and self._results.store.has_answer(key)):
                    stored.add(job.name)
        return stored

    @cached_property
    def _counted(self) -> dict[str, Row]:
        return counted_slices(self._paths)


def counted_slices(paths: ResultPaths) -> dict[str, Row]:
    """By case, if `check` has run."""
    checked = Path(paths.checked("cases.csv"))
    with suppress(OSError, ValueError, KeyError):  # a user may have edited it
        return {case_key(row): row for row in read_csv(checked, list(_USUAL_SLICES))}
    return {}


def training_steps(job: Job, counted: Mapping[str, Row]) -> float:
    training, describing = job.units
    _, model = describe_model.STEP.arguments(describing)
    sees_only_gland = task_named(model.task).is_given_gland or model.training.slices == "labelled"
    cases = (counted.get(case, _USUAL_SLICES) for case in (training.exclusion.cases if training.exclusion else ()))
    return model.training.steps(sum(case["gland_slices" if sees_only_gland else "slices"] for case in cases))


def present_key(unit: Unit, results: Results) -> str | None:
    """Its key with its inputs as they are on disk. None if one is missing."""
    with suppress(OSError, UserError):
        return digest_json(unit.without_excluded().request(lambda path: joined_digest(results.digests_read(path))))
    return None
