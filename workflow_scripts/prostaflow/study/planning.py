"""Making the plan, which only the scheduling process does.

Each job gets a ticket. Its rule takes that as an input, and only a stale job's ticket is newer than its results.
"""

import os
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from prostaflow.store.files import write_json
from prostaflow.study.jobs.workflow import plan_jobs
from prostaflow.study.ownership import require_own_results
from prostaflow.study.plan import Plan
from prostaflow.study.staleness import Results
from prostaflow.study.study import load_study
from prostaflow.study.tickets import Ticket


def make_plan(study_file: Path, overrides: Mapping[str, Any]) -> Plan:
    study = load_study(study_file, overrides)
    require_own_results(study_file, study.paths)
    results, jobs, stale = Results(study.paths, study.store), {}, []
    for job in plan_jobs(study):
        ticket = Ticket.issue(job, study.paths, study.store)
        path = study.paths.ticket(ticket.digest)
        # The time makes each ticket differ, as Snakemake ignores a newer input that has the same checksum.
        write_json(Path(path), ticket.as_json() | {"issued": time.time()})
        if results.why_stale(job.name, ticket.digest):
            stale.append(job.name)
        else:
            os.utime(path, (1, 1))  # older than any result, so that it starts nothing
        jobs[job.name] = {"ticket": path, "needs": job.needs, "environment": job.environment, "gpu": job.wants_gpu}
    results.remember_digests()
    return Plan(study.settings.name, study.store, study.settings.paper, jobs, stale)
