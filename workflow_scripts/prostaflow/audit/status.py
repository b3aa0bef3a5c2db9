"""How far each run has come, and why a stale one is stale."""

from collections.abc import Iterator
from contextlib import suppress

from prostaflow.engine.code import FIRST_RELEASE, code_differences, code_name
from prostaflow.engine.files import digest_json
from prostaflow.engine.sources import joined_digest
from prostaflow.engine.staleness import NOT_RUN, REPLANNED, Results
from prostaflow.engine.tickets import Job
from prostaflow.engine.typed import Json
from prostaflow.errors import UserError
from prostaflow.pipeline.jobs import jobs_by_run, plan_jobs
from prostaflow.pipeline.kept_trainings import KeptTrainings
from prostaflow.report.tables import Table
from prostaflow.study.study import Study


def status(study: Study) -> Table:
    survey = _Survey(study)
    rows = [[f"pre-training of {name}", *survey.state([f"pretrain/{name}"])] for name in study.pretraining]
    rows += [[run.name, *survey.state(names)] for run, names in jobs_by_run(survey.jobs).items()]
    rows.append(["tables", *survey.state([name for name, job in survey.jobs.items() if job.is_final])])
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
        self._own = {name: self._results.why_stale(name, job.digest()) for name, job in self.jobs.items()}
        # The earliest cause: jobs come after those that they need.
        self._cause: dict[str, str | None] = {}
        for name, job in self.jobs.items():
            inherited = next(filter(None, (self._cause[need] for need in job.needs)), None)
            own = self._own[name]
            self._cause[name] = (
                (self._what_changed(job) if own == REPLANNED else None) or inherited or (own and f"{name}: {own}")
            )

    def state(self, names: list[str]) -> tuple[str, str]:
        """Of jobs that follow one another."""
        ran = [name for name in names if self._own[name] != NOT_RUN]
        if ran and (cause := self._cause[ran[-1]]):
            return "stale", cause
        if ran == names:
            return "done", ""
        following = next(name for name in names if name not in ran)
        if progress := self._progress(self.jobs[following]):
            return "partial", progress
        return ("partial", f"{following.partition('/')[0]} has not run") if ran else ("missing", "")

    def _progress(self, job: Job) -> str | None:
        with suppress(FileNotFoundError, UserError):
            key = digest_json(
                job.units[0].without_excluded().request(lambda path: joined_digest(self._results.digests_read(path)))
            )
            if reason := self.store.failure(key):
                return f"failed: {reason}"
            if self.store.checkpoint_path(key).exists():
                return "training has a checkpoint"
        return None

    def _what_changed(self, job: Job) -> str | None:
        receipt = self._results.receipt(job.name)
        if receipt is None or len(receipt.entries) != len(job.units):
            return f"{job.name}: its cases changed"
        for unit, entry in zip(job.units, receipt.entries, strict=True):
            if record := self.store.records.read(entry.key, entry.generation):
                changes = code_differences(record.request)
                if code_name(record.request) != FIRST_RELEASE:  # which spelt its settings in another way
                    changes = [*_changed_settings(record.request["settings"], unit.settings), *changes]
                if changes:
                    return f"{job.name}: {'; '.join(changes)}"
            if not unit.exclusion and entry.inputs.keys() != unit.inputs.keys():
                return f"{job.name}: its cases changed"
        return None


def _changed_settings(then: Json, now: Json) -> Iterator[str]:
    for name, value in now.items():
        old = then.get(name)
        if isinstance(value, dict) and isinstance(old, dict):
            yield from _changed_settings(old, value)
        elif digest_json(old) != digest_json(value):
            yield f"`{name}` changed" if len(str(value)) > 40 else f"`{name}` was {old} and is {value}"
