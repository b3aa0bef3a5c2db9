"""How far each run has come."""

from contextlib import suppress

from prostaflow.audit.causes import causes_by_job, explain
from prostaflow.console.messages import own_error
from prostaflow.console.wording import how_far, is_queued
from prostaflow.engine.activity import Activity, Attempt
from prostaflow.engine.staleness import NOT_RUN, Results
from prostaflow.pipeline.estimates import present_key
from prostaflow.pipeline.jobs import jobs_by_run, plan_jobs
from prostaflow.pipeline.kept_trainings import KeptTrainings
from prostaflow.report.tables import Table
from prostaflow.study.study import Study

# A state, and more about it.
State = tuple[str, str]


def status(study: Study) -> Table:
    survey = _Survey(study)
    groups = {f"pre-training of {name}": [f"pretrain/{name}"] for name in study.pretraining}
    groups |= {run.name: names for run, names in jobs_by_run(survey.jobs).items()}
    groups["tables"] = [name for name, job in survey.jobs.items() if job.is_final]
    grouped = {name for names in groups.values() for name in names}
    # Jobs that runs share are listed only while they hold the runs up.
    shared = (name for name in survey.jobs if name not in grouped)
    rows = [[name, *state] for name in shared if (state := survey.going([name]) or survey.interrupted(name))]
    rows += [[label, *survey.state(names)] for label, names in groups.items()]
    return Table(
        ["Run", "State", "Why"],
        rows,
        "lll",
        [f"The store {study.store} holds {survey.store.size_bytes() / 1e6:,.1f} MB."],
    )


class _Survey:
    def __init__(self, study: Study) -> None:
        self._results = Results(study.paths, study.store)
        self.store = self._results.store
        self.jobs = {job.name: job for job in KeptTrainings(self._results).applied(plan_jobs(study))}
        self._activity = Activity.read(study.paths)
        self._why_stale = {name: self._results.why_stale(name, job.digest()) for name, job in self.jobs.items()}
        with suppress(OSError):  # the study may be another user's
            self._results.remember()
        self._causes = causes_by_job(self.jobs.values(), self._why_stale, self._results)

    def state(self, names: list[str]) -> State:
        """Of jobs that follow one another."""
        if going := self.going(names):
            return going
        if waiting := [name for name in names if name in self._activity.waiting]:
            return "queued", f"{_rule(waiting[0])} waits for its turn"
        if interrupted := next(filter(None, map(self.interrupted, names)), None):
            return interrupted
        not_run = [name for name in names if self._why_stale[name] == NOT_RUN]
        ran = [name for name in names if name not in not_run]
        if ran and (causes := self._causes[ran[-1]]):
            return "stale", explain(causes)
        if not not_run:
            return "done", ""
        return ("partial", f"{_rule(not_run[0])} has not run") if ran else ("missing", "")

    def going(self, names: list[str]) -> State | None:
        """A run's jobs may share a submission, and then the first that has not ended is the one at work."""
        attempts = [self._activity.attempts[name] for name in names if name in self._activity.attempts]
        if not attempts:
            return None
        attempt = next((each for each in attempts if self._why_stale[each.job]), attempts[0])
        printed = attempt.printed()
        where = f" (Slurm job {attempt.slurm_id})" if attempt.slurm_id else ""
        state = "queued" if is_queued(attempt, printed) else "running"
        return state, f"{_rule(attempt.job)}: {how_far(attempt, printed)}{where}"

    def interrupted(self, name: str) -> State | None:
        """If the job is next in line, and an attempt at it left something behind."""
        job, log = self.jobs[name], self._results.paths.log(name)
        if (
            self._why_stale[name] != NOT_RUN
            or name in self._activity.waiting
            or any(self._causes[need] for need in job.needs)
        ):
            return None
        if job.units and (key := present_key(job.units[0], self._results)):
            if reason := self.store.failure(key):
                return "partial", f"failed: {reason}"
            if self.store.checkpoint_path(key).exists():
                return "partial", "training has a checkpoint"
        if own_error(Attempt(name, log, earlier_log_ns=None).printed()):
            return "partial", f"the last attempt failed: see {log}"
        return None


def _rule(job: str) -> str:
    return job.partition("/")[0]
