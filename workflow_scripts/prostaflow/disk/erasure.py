"""Erasing one person from a store, and from the results of the studies that are named."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

from prostaflow.disk.derived import derived_from
from prostaflow.disk.garbage import remove
from prostaflow.disk.lineage import Lineage
from prostaflow.disk.person import KnownCases, find_person
from prostaflow.disk.traces import find_traces
from prostaflow.disk.uses import claimed, other_studies
from prostaflow.engine.claims import every_claim
from prostaflow.engine.files import children
from prostaflow.engine.receipts import receipts_of
from prostaflow.engine.sources import source_files
from prostaflow.engine.store import Store
from prostaflow.study.cohorts import Case
from prostaflow.study.study import StudyData


class Erasure:
    """Making one changes nothing. The studies share one store."""

    def __init__(self, studies: Sequence[StudyData], patient: str) -> None:
        self.root = Path(studies[0].store)
        self._store = Store(self.root)
        lineage = Lineage(self._store.records.every_or_fail())
        known = [KnownCases(study, lineage) for study in studies]
        self.person = find_person(patient, known, lineage, self._store.objects)
        self.derived = derived_from(self.person, lineage)
        raw = {file for study in studies for file in _raw_files(study)}
        self.traces = [find_traces(each, self.person.cases[each], self.derived, raw) for each in known]

    def other_studies(self) -> list[str]:
        """Where those are that were not named, and have used the person's scans."""
        keys, claims = {node.key for node in self.person.conversions}, every_claim(self.root)
        others = other_studies(self.root, [each.study.paths for each in self.traces])
        return [
            place
            for folder, place in others.items()
            if keys & claimed(each for each in claims if each.parent == folder)
        ]

    def has_untracked_users(self) -> bool:
        return not all(self._store.records.is_tracked(node.record) for node in self.person.conversions)

    def other_weights(self) -> list[Path]:
        """Of models that learned from the person, and are not among the named studies' results."""
        digests = self.derived.weights.difference(*(each.weights for each in self.traces))
        return [path for path in map(self._store.objects.path, sorted(digests)) if path.exists()]

    def carry_out(self, renew: Callable[[], None]) -> None:
        """The records by which the rest is found go last, so that the command can be given again if it is stopped."""
        for traces in self.traces:
            traces.remove()
            renew()
        objects = self.derived.objects
        doomed = [path for path in children(self.root / "damaged") if _is_copy_of(path, objects)]
        doomed += map(self._store.objects.path, objects)
        doomed += (self._store.records.folder(node.key) for node in reversed(self.derived.records))
        for path in doomed:
            renew()
            remove(path)


def raw_paths(case: Case) -> list[str]:
    return [*case.files.values(), *(each.path for each in case.channels.values())]


def _raw_files(study: StudyData) -> set[str]:
    """Real paths. A table may name a corrected mask that was set aside; only receipts name outside predictions."""
    given = {path for case in study.cases for path in raw_paths(case)}
    for receipt in filter(None, receipts_of(study.paths).values()):
        given.update(path for path in receipt.files if not path.startswith(f"{study.paths.root}/"))
    return {os.path.realpath(file) for path in given if os.path.exists(path) for file in source_files(path)}


def _is_copy_of(damaged: Path, digests: set[str]) -> bool:
    start = damaged.name.partition(".")[0]
    return bool(start) and any(digest.startswith(start) for digest in digests)
