"""A run's jobs in the few stages that a user thinks of."""

from collections.abc import Iterable

_RULES = {
    "Convert and check": ("phantoms", "convert", "channels", "check", "split"),
    "Prepare": ("fit", "prepare"),
    "Train": ("pretrain", "train"),
    "Predict and score": ("infer", "postprocess", "score"),
}
_LAST = "Tables and report"


def stage_of(job: str) -> str:
    return next((stage for stage, rules in _RULES.items() if job.partition("/")[0] in rules), _LAST)


def by_stage(jobs: Iterable[str]) -> dict[str, set[str]]:
    """In order, and only those that have jobs."""
    stages: dict[str, set[str]] = {stage: set() for stage in (*_RULES, _LAST)}
    for job in jobs:
        stages[stage_of(job)].add(job)
    return {stage: its_jobs for stage, its_jobs in stages.items() if its_jobs}
