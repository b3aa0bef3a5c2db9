"""Making the plan, which only the scheduling process does."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path

from prostaflow.console.wording import counted
from prostaflow.engine.locks import clear_dead_locks, note_this_scheduler
from prostaflow.engine.paths import KEEP_TRAINED
from prostaflow.engine.plan import Plan
from prostaflow.engine.snakemake_internals import Snakemake
from prostaflow.engine.sources import require_utf8
from prostaflow.engine.staleness import Results
from prostaflow.errors import UserError
from prostaflow.pipeline.estimates import Estimates
from prostaflow.pipeline.jobs import plan_jobs
from prostaflow.pipeline.kept_trainings import KeptTrainings
from prostaflow.pipeline.loading import load_study
from prostaflow.pipeline.moved_defaults import moved_defaults
from prostaflow.study.ownership import claim_results, require_own_results
from prostaflow.study.runs import RunId


class Planner:
    def __init__(self, snakemake: Snakemake) -> None:
        require_utf8(Path.cwd())
        # The file is read afresh: Snakemake's `config` merges files, and has turned case ids into numbers.
        study_file, *others = map(Path, snakemake.config_files)
        if others:
            raise UserError("give one --configfile: a study is one file.")
        study = load_study(study_file, snakemake.config_overrides)
        require_own_results(study_file, study.paths)
        results = Results(study.paths, study.store)
        self._trainings = KeptTrainings(results)
        jobs = self._trainings.applied(plan_jobs(study))
        self.plan = Plan.of(jobs, results)
        stale_names = {job.name for job in self.plan.jobs if job.is_stale}
        self._outdated = self._trainings.outdated(jobs, stale_names)
        self._moved = moved_defaults(study, results, (job for job in jobs if job.name in stale_names))
        if remedies := " ".join(dict.fromkeys(each.remedy() for each in self._moved.values())):
            if os.environ.get(KEEP_TRAINED):
                raise UserError(remedies)
            _say(f"{remedies} Otherwise they run again.")
        if self._outdated and os.environ.get(KEEP_TRAINED):
            self._trainings.kept |= self._outdated
            self.plan = Plan.of(self._trainings.applied(jobs), results)
            _say(
                f"Keeping {counted(len(self._outdated), 'training')} of other code, as listed in {self._trainings.path}"
            )
        elif self._outdated:
            _say(
                f"{counted(len(self._outdated), 'training')} will run again only because prostaflow's code or a "
                "library changed. To keep the models instead, stop this run and add --keep-trained to `prostaflow run`."
            )
        self.estimates = Estimates(study.paths, self._trainings.applied(jobs), results)
        stale = (RunId.of_job(job.name) for job in self.plan.jobs if job.is_stale and job.name.startswith("train/"))
        for name in dict.fromkeys(run.model for run in stale if run):
            study.methods[name].try_out(name, has_environments=snakemake.uses_conda)
        if not snakemake.is_dry_run:
            claim_results(study_file, study.paths)
            clear_dead_locks(study.paths)
            note_this_scheduler(study.paths)
            self.save_kept_trainings(forced=[])
        self.plan.publish()

    def save_kept_trainings(self, forced: Iterable[str]) -> None:
        self._trainings.save(self._outdated | {job: each.record for job, each in self._moved.items()}, forced)


def _say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)
