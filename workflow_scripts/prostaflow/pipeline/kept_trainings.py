"""Trainings that other code or libraries made, and that one study goes on using."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from prostaflow.engine.chain import Chain, Link
from prostaflow.engine.code import code_differences
from prostaflow.engine.files import read_json, write_json
from prostaflow.engine.records import Record
from prostaflow.engine.staleness import Results
from prostaflow.engine.tickets import Job, Unit
from prostaflow.engine.typed import from_json
from prostaflow.errors import UserError
from prostaflow.learning.models import TrainingSettings
from prostaflow.learning.network_code import is_todays_network
from prostaflow.steps import convert, train, train_nnunet

# Each job's record, by its key and generation.
RecordNames = dict[str, tuple[str, int]]
TRAINING_STEPS = (train.STEP.name, train_nnunet.STEP.name)


class KeptTrainings:
    """The list is the study's, and no key's, so the store serves nobody else a model that today's code did not make."""

    def __init__(self, results: Results) -> None:
        self._results = results
        self.path = Path("kept-trainings", f"{results.paths.study}.json")
        # A run that starts deletes the receipts by which they were found, and may be stopped before it has trained.
        self._outdated_path = Path(results.paths.planning("outdated-trainings.json"))
        self.kept = _read(self.path)

    def applied(self, jobs: Iterable[Job]) -> list[Job]:
        return [self._applied(job) for job in jobs]

    def outdated(self, jobs: Sequence[Job], stale: Collection[str]) -> RecordNames:
        """Of the stale jobs, the trainings that have the same cases, files and settings as before, but other code."""
        trainings = {job.name: job.units[0] for job in jobs if job.name in stale and _is_training(job)}
        receipt = self._results.paths.receipt
        started = {job: name for job, name in _read(self._outdated_path).items() if not Path(receipt(job)).exists()}
        return {
            job: name
            for job, name in (started | self._with_same_sources(trainings, jobs)).items()
            if job in trainings and name != self.kept.get(job)
            if (record := self._usable(name, trainings[job])) and code_differences(record.request)
        }

    def save(self, outdated: RecordNames, forced: Iterable[str]) -> None:
        """A training that is forced is made anew, and no longer kept."""
        write_json(self._outdated_path, outdated)
        for name in forced:
            self.kept.pop(name, None)
        if self.kept != _read(self.path):
            write_json(self.path, self.kept, indent=1)

    def _applied(self, job: Job) -> Job:
        if job.name not in self.kept or not self._usable(self.kept[job.name], job.units[0]):
            return job
        return replace(job, units=[replace(job.units[0], kept_record=self.kept[job.name]), *job.units[1:]])

    def _usable(self, name: tuple[str, int], unit: Unit) -> Record | None:
        record = self._results.store.records.read(*name)
        return record if record and _has_same_settings(record, unit) else None

    def _with_same_sources(self, trainings: Collection[str], jobs: Sequence[Job]) -> RecordNames:
        chain = Chain.behind(trainings, self._results.paths)
        units = (unit for job in jobs if job.name in chain.receipts for unit in job.units)
        planned = {path: unit for unit in units for path in unit.outputs.values()}
        is_as_planned = cache(partial(self._is_as_planned, planned=planned))
        return {
            link.receipt.job: (link.entry.key, link.entry.generation)
            for link in chain.links
            if link.receipt.job in trainings and link.entry is link.receipt.entries[0]
            if all(map(is_as_planned, chain.upstream([link])))
        }

    def _is_as_planned(self, link: Link, planned: dict[str, Unit]) -> bool:
        """Between conversion and training, the settings are part of each file's path."""
        record, entry = link.record(self._results.store.records), link.entry
        if record is None or record.request["step"] not in (convert.STEP.name, *TRAINING_STEPS):
            return record is not None
        try:
            unit = planned[next(iter(entry.outputs.values()))]
            if record.request["step"] in TRAINING_STEPS:
                return unit.without_excluded().inputs == entry.inputs and _has_same_settings(record, unit)
            read = {role: self._results.digests_read(path) for role, path in unit.inputs.items()}
        except (KeyError, OSError, UserError):
            return False
        then = {role: link.receipt.files[path] for role, path in entry.inputs.items()}
        # A setting that has been added since may have any value: the training compares its inputs' bytes.
        return read == then and record.request["settings"].items() <= unit.settings.items()


def _is_training(job: Job) -> bool:
    return bool(job.units) and job.units[0].step in TRAINING_STEPS


def _has_same_settings(record: Record, unit: Unit) -> bool:
    """A setting that has been added since counts with its default. The weights must still mean the same network."""
    if train.STEP.name not in (unit.step, record.request["step"]):
        return bool(record.request["settings"] == unit.settings)
    try:
        then, now = (from_json(TrainingSettings, each) for each in (record.request["settings"], unit.settings))
    except (KeyError, TypeError):  # a later release's setting, or another method's
        return False
    is_same = replace(then, engine=now.engine, network_code=now.network_code) == now
    return is_same and is_todays_network(then.architecture, then.network_code, then.own_code)


def _read(path: Path) -> RecordNames:
    stored = read_json(path)
    if stored is None and path.exists():
        raise UserError(f"{path} is damaged. Restore it, or delete it and give --keep-trained again.")
    return {job: (key, generation) for job, (key, generation) in (stored or {}).items()}
