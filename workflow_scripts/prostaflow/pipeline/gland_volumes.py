"""Each case's gland volume before anything is planned, for folds that are balanced on it."""

import os
import sys
from functools import partial

from prostaflow.checking.problems import Measurements
from prostaflow.engine.files import digest_json
from prostaflow.engine.keeping import Keeper
from prostaflow.engine.sources import joined_digest
from prostaflow.engine.staleness import Results
from prostaflow.engine.tickets import Unit
from prostaflow.engine.units import UnitRunner
from prostaflow.engine.workers import spread
from prostaflow.errors import UserError
from prostaflow.steps import convert
from prostaflow.study.cohorts import Case
from prostaflow.study.study import StudyData

_MEASUREMENTS, _MOST_CORES = "case.json", 4


def gland_volumes(data: StudyData) -> dict[Case, float]:
    """It converts what the store lacks, which the study's own jobs then find there."""
    results = Results(data.paths, data.store)
    units: dict[Case, Unit] = {}
    for cohort in data.cohorts.values():
        if cohort.is_synthetic:
            raise UserError(
                f"stratify: the phantoms of `{cohort.name}` have no volumes until they are made. Remove it."
            )
        units |= dict(zip(cohort.cases, convert.job(data, cohort).units, strict=True))
    found = {case: _stored(unit, results) for case, unit in units.items()}
    results.remember()
    if lacking := [case for case, digest in found.items() if not digest]:
        print(f"Converting {len(lacking):,} cases, to balance the folds on their volumes", file=sys.stderr, flush=True)
        cores = min(_MOST_CORES, len(os.sched_getaffinity(0)))
        runner = UnitRunner(results.store, Keeper(data.paths, data.store), threads=1, is_forced=False)
        digests = spread(partial(_converted, runner), [units[case] for case in lacking], cores)
        found |= dict(zip(lacking, digests, strict=True))
    volumes = {case: Measurements.read(str(results.store.objects.path(found[case]))).volumes_ml for case in units}
    return {case: each.get("gland", sum(each.values())) for case, each in volumes.items()}


def _stored(unit: Unit, results: Results) -> str:
    """The digest of its measurements; empty if there are none."""
    store, key = results.store, digest_json(unit.request(lambda path: joined_digest(results.digests_read(path))))
    record = store.records.read(key, store.records.next_generation(key) - 1)
    return record.outputs[_MEASUREMENTS] if record and store.objects.holds(record.outputs[_MEASUREMENTS]) else ""


def _converted(runner: UnitRunner, unit: Unit) -> str:
    try:
        return runner.obtain(unit)[0].outputs[_MEASUREMENTS]
    except UserError as error:
        raise UserError(f"{unit.label}: {error}") from error
