"""All of a study's jobs."""

from collections.abc import Iterator
from itertools import chain

from prostaflow.study.jobs.data import check_job, convert_job, phantoms_job, split_job
from prostaflow.study.jobs.papers import paper_job
from prostaflow.study.jobs.report import has_report, report_job
from prostaflow.study.jobs.runs import Run, study_runs
from prostaflow.study.jobs.training import pretraining_learner
from prostaflow.study.paths import TABLES
from prostaflow.study.study import Study
from prostaflow.study.tickets import Job, Unit


def plan_jobs(study: Study) -> Iterator[Job]:
    """Each after those that it needs."""
    for cohort in study.cohorts.values():
        if cohort.is_synthetic:
            yield phantoms_job(study, cohort)
        yield convert_job(study, cohort)
    yield check_job(study, study.cases)
    yield split_job(study)
    runs = study_runs(study)
    yield from _learning_jobs(study, runs)
    yield _aggregate_job(study, runs)
    if study.settings.paper:
        yield paper_job(study, runs)
    if has_report(study):
        yield report_job(study, runs)


def _learning_jobs(study: Study, runs: list[Run]) -> Iterator[Job]:
    pretrainings = [pretraining_learner(study, name) for name in study.pretraining]
    learners = [*pretrainings, *(stage.learner for run in runs for stage in run.stages if stage.learner)]
    unprepared = {f"prepare/{each.arrays}/{cohort}": (each, cohort) for each in learners for cohort in study.cohorts}
    planned = set()
    for job in chain(*(each.jobs() for each in pretrainings), *(run.jobs() for run in runs)):
        for learner, cohort in (unprepared.pop(name) for name in job.needs if name in unprepared):
            yield learner.prepare_cohort(cohort)
        if job.name not in planned:
            planned.add(job.name)
            yield job


def _aggregate_job(study: Study, runs: list[Run]) -> Job:
    scored = [run.name for run in runs if run.split.test]
    settings = {"runs": scored, "synthetic": study.is_synthetic, "task": study.settings.task}
    inputs = {name: study.paths.scores(name) for name in scored} | {"splits": study.paths.splits}
    unit = Unit("aggregate", inputs, settings, {name: study.paths.table(name) for name in TABLES})
    return Job("aggregate", [run.job_names[-1] for run in runs] or ["split"], [unit], declared=study.digest())
