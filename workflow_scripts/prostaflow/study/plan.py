"""The plan that the rules follow.

The scheduling process writes a ticket for each job. A rule takes its ticket as an input, and only a stale job's is
newer than its results. A job on a cluster node parses the Snakefile again, and only reads the plan.
"""

import json
import os
import sys
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from prostaflow.store.files import digest_json, write_json
from prostaflow.store.objects import Objects
from prostaflow.study.paths import ResultPaths
from prostaflow.study.staleness import Results
from prostaflow.study.tickets import digest_step_sources

PLAN_VARIABLE = "PROSTAFLOW_PLAN"
_FINAL_JOBS = ("aggregate", "paper")


@dataclass(frozen=True)
class Plan:
    study: str
    store: str
    paper: str | None
    jobs: dict[str, dict[str, Any]]
    """Each job's ticket, needs and environment."""
    stale: list[str]

    @property
    def paths(self) -> ResultPaths:
        return ResultPaths(self.study)

    def ticket(self, job: str) -> Callable[[Mapping[str, str]], str]:
        """`job` is a job's name with wildcards, here and below."""
        return lambda wildcards: str(self._job(job, wildcards)["ticket"])

    def needs(self, job: str) -> Callable[[Mapping[str, str]], Iterable[str]]:
        return lambda wildcards: [self.paths.receipt(name) for name in self._job(job, wildcards)["needs"]]

    def environment(self, job: str) -> Callable[[Mapping[str, str]], str]:
        return lambda wildcards: f"../envs/{self._job(job, wildcards)['environment']}.yaml"

    def final_receipts(self) -> list[str]:
        return [self.paths.receipt(job) for job in _FINAL_JOBS if job in self.jobs]

    def withdraw_outdated(self) -> None:
        """Once a run starts, old tables and the runs of dropped models or folds must not pass for current."""
        kept = self.jobs.keys() - set(_FINAL_JOBS) if self.stale else self.jobs.keys()
        Results(self.paths).withdraw_all_but(kept, Objects(Path(self.store)))

    def show_summary(self, to_stderr: bool = False) -> None:
        summary = Path(self.paths.table("summary.md"))
        if Path(self.paths.receipt("aggregate")).exists() and summary.exists():
            text = summary.read_text(encoding="utf-8")
            print(f"\n{text}\nAll results are in {self.paths.root}\n", file=sys.stderr if to_stderr else sys.stdout)

    def _job(self, job: str, wildcards: Mapping[str, str]) -> dict[str, Any]:
        name = job.format(**dict(wildcards.items()))
        if name not in self.jobs:
            sys.exit(f"Error: the study `{self.study}` has no {name}. Check the target's model, setup and fold.")
        return self.jobs[name]


def make_plan(study_file: Path, overrides: Mapping[str, Any]) -> Plan:
    # Jobs that only read the plan are spared pydantic's import.
    from prostaflow.study.jobs.workflow import plan_jobs
    from prostaflow.study.study import load_study

    study = load_study(study_file, overrides)
    results, jobs, stale = Results(study.paths), {}, []
    for job in plan_jobs(study):
        work = {"job": job.name, "units": [vars(unit) for unit in job.units]}
        digest = digest_json([work, list({unit.step: unit.code() for unit in job.units}.values())])
        ticket = study.paths.ticket(digest)
        reason = results.why_stale(job.name, digest)
        about = {"digest": digest, "sources": digest_step_sources(job.units), "store": study.store}
        _issue(Path(ticket), {**about, "receipt": study.paths.receipt(job.name), **work}, reason)
        if reason:
            stale.append(job.name)
        jobs[job.name] = {"ticket": ticket, "needs": job.needs, "environment": job.environment}
    results.remember_digests()
    return Plan(study.settings.name, study.store, study.settings.paper, jobs, stale)


def _issue(path: Path, ticket: dict[str, Any], reason: str | None) -> None:
    # The time makes each ticket differ, as Snakemake ignores a newer input that has the same checksum.
    write_json(path, {"reason": reason, "issued": time.time(), **ticket})
    if not reason:
        os.utime(path, (1, 1))  # older than any result, so that it starts nothing


def publish(plan: Plan) -> None:
    """Jobs follow this plan even if the study file is edited while they wait."""
    path = plan.paths.plan(digest_json(asdict(plan)))
    write_json(Path(path), asdict(plan))
    os.environ[PLAN_VARIABLE] = path


def read_published() -> Plan:
    return Plan(**json.loads(Path(os.environ[PLAN_VARIABLE]).read_bytes()))
