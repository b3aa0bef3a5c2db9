"""All of a study's jobs."""

from collections.abc import Iterable

from prostaflow.engine.tickets import Job
from prostaflow.papers.registry import paper_job
from prostaflow.steps import aggregate, channel, check, convert, phantoms, report, score, split
from prostaflow.study.runs import RunId
from prostaflow.study.study import Study


def plan_jobs(study: Study) -> list[Job]:
    """Each after those that it needs."""
    jobs: dict[str, Job] = {}

    def add(more: Iterable[Job]) -> None:
        for job in more:
            jobs[job.name] = job

    add(phantoms.job(study, cohort) for cohort in study.cohorts.values() if cohort.is_synthetic)
    add(convert.job(study, cohort) for cohort in study.cohorts.values())
    add(job for name, cohort in study.cohorts.items() if (job := channel.job(study, name, cohort.cases)).units)
    add([check.job(study, study.cases), split.job(study)])
    for run in study.runs:
        add(study.methods[run.model].jobs(study, run, planned=jobs))
        if study.split_of(run).test:
            add([score.job(study, run)])
    add([aggregate.job(study, [names[-1] for names in jobs_by_run(jobs).values()] or ["split"])])
    if study.settings.paper:
        add([paper_job(study)])
    if study.has_report:
        trainings = [RunId.of_job(name) for name in jobs if name.startswith("train/")]
        add([report.job(study, list(filter(None, trainings)))])
    return list(jobs.values())


def jobs_by_run(names: Iterable[str]) -> dict[RunId, list[str]]:
    """Each run's own jobs, with those of its stages."""
    by_run: dict[RunId, list[str]] = {}
    for name in names:
        if run := RunId.of_job(name):
            by_run.setdefault(run.whole, []).append(name)
    return by_run
