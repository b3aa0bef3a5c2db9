"""All of a study's jobs."""

from collections.abc import Iterator

from prostaflow.study.jobs.data import check_job, convert_job, phantoms_job, prepare_job, prepare_job_name, split_job
from prostaflow.study.jobs.papers import paper_job
from prostaflow.study.jobs.runs import Run
from prostaflow.study.jobs.training import pretrain_job
from prostaflow.study.paths import TABLES
from prostaflow.study.study import Study
from prostaflow.study.tickets import Job, Unit


def plan_jobs(study: Study) -> Iterator[Job]:
    runs = [Run(study, name, split) for name in study.models for split in study.splits]
    later = [pretrain_job(study, name) for name in study.pretraining] + [job for run in runs for job in run.jobs()]
    for cohort in study.cohorts.values():
        if cohort.is_synthetic:
            yield phantoms_job(study, cohort)
        yield convert_job(study, cohort)
    yield check_job(study, study.cases)
    yield split_job(study)
    yield from _prepare_jobs(study, {name for job in later for name in job.needs})
    yield from later
    yield _aggregate_job(study, runs)
    if study.settings.paper:
        yield paper_job(study, runs)


def _prepare_jobs(study: Study, needed: set[str]) -> Iterator[Job]:
    models = [*study.networks.values(), *(study.networks[name].for_pretraining() for name in study.pretraining)]
    pairs = {
        prepare_job_name(model, name): (model, cohort) for model in models for name, cohort in study.cohorts.items()
    }
    return (prepare_job(study, *pair) for name, pair in pairs.items() if name in needed)


def _aggregate_job(study: Study, runs: list[Run]) -> Job:
    settings = {
        "runs": [run.name for run in runs],
        "synthetic": study.is_synthetic,
        "task": study.settings.task,
    }
    inputs = {run.name: study.paths.scores(run.name) for run in runs} | {"splits": study.paths.splits}
    unit = Unit("aggregate", inputs, settings, {name: study.paths.table(name) for name in TABLES})
    return Job("aggregate", [f"score/{run.name}" for run in runs], [unit], declared=study.digest())
