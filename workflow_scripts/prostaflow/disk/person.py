"""Which cases and stored scans are one person's: today, and under earlier case tables and settings."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import batched

import numpy as np

from prostaflow.disk.lineage import Lineage, Node
from prostaflow.engine.objects import Objects
from prostaflow.engine.receipts import receipts_of
from prostaflow.engine.sources import joined_digest
from prostaflow.engine.staleness import Results
from prostaflow.errors import UserError
from prostaflow.imaging.fingerprints import same_scans
from prostaflow.scoring.columns import case_key
from prostaflow.scoring.twins import linked
from prostaflow.steps import check, convert, split
from prostaflow.study.spelling import spellings
from prostaflow.study.study import StudyData

_FINGERPRINT = "fingerprint.npy"
_COMPARED_AT_ONCE = 200


class KnownCases:
    """One study's, by `cohort/case`, with those that it has dropped. A scan is known by its fingerprint's digest."""

    def __init__(self, study: StudyData, lineage: Lineage) -> None:
        self.study, self._lineage = study, lineage
        self.names: dict[str, set[str]] = defaultdict(set)
        self.scans: dict[str, set[str]] = defaultdict(set)
        self.earlier_scans: dict[str, set[str]] = defaultdict(set)
        """Of cases that have another scan now. A wrong file may have been somebody else's."""
        self._links: list[tuple[str, object]] = [(case.key, study.patient_of[case]) for case in study.cases]
        self._add_todays()
        self._add_history()
        self.person_of = linked(self.names, self._links)

    def called(self, patient: str) -> set[str]:
        """The cases of the one person who has this id, or has a case with it."""
        if patient in self.names:
            found = {patient}
        else:
            wanted = spellings(patient)
            found = {key for key, names in self.names.items() if any(wanted & spellings(name) for name in names)}
        if len({self.person_of[key] for key in found}) > 1:
            raise UserError(
                f"--patient: {patient!r} fits several people in {self.study.paths.study}. "
                f"Give one of the person's cases instead: {', '.join(sorted(found))}."
            )
        return self.of_same_people(found)

    def of_same_people(self, keys: Iterable[str]) -> set[str]:
        people = {self.person_of[key] for key in keys}
        return {key for key, person in self.person_of.items() if person in people}

    def _add_todays(self) -> None:
        results = Results(self.study.paths, self.study.store)
        receipts = filter(None, receipts_of(self.study.paths).values())
        written = {path: digest for receipt in receipts for path, digest in receipt.outputs.items()}
        for case in self.study.cases:
            self.names[case.key] = {case.id, case.patient, *case.ids.values()}
            with suppress(OSError, UserError):
                for node in self._lineage.readers[joined_digest(results.digests_read(case.files["image"]))]:
                    # One folder may hold several people's series.
                    if node.step == convert.STEP.name and node.record.request["settings"].get("series") == case.series:
                        self.scans[case.key].add(node.outputs[_FINGERPRINT])
        by_path = {self.study.converted(case, _FINGERPRINT): case.key for case in self.study.cases}
        for path in by_path.keys() & written.keys():
            (self.earlier_scans if self.scans[by_path[path]] else self.scans)[by_path[path]].add(written[path])

    def _add_history(self) -> None:
        """A check that had one of today's scans under today's name was this study's, or of the same case table."""
        todays, case_lists = set(self.names), []
        for node in self._lineage.of_step(check.STEP.name):
            scans = checked_scans(node)
            if any(scan in self.scans[key] for key, scan in scans.items() if key in todays):
                case_lists.append(scans.keys())
                for key, scan in scans.items():
                    self.names[key].add(key.partition("/")[2])
                    (self.earlier_scans if key in todays else self.scans)[key].add(scan)
        for node in self._lineage.of_step(split.STEP.name):
            if (patients := split_patients(node)).keys() in case_lists:
                # Today's table has the last word on today's cases.
                dropped = {patients[key].number for key in patients.keys() - todays}
                for key, patient in patients.items():
                    if patient.number in dropped:
                        self._links.append((key, (node.key, patient.number)))
                    if key not in todays:
                        self.names[key].add(patient.declared)


@dataclass(frozen=True)
class Person:
    cases: dict[KnownCases, set[str]]
    conversions: list[Node]


def find_person(patient: str, studies: Sequence[KnownCases], lineage: Lineage, objects: Objects) -> Person:
    """A scan's content counts too: a copy under another id is theirs, and so are that id's other cases."""
    cases = {known: known.called(patient) for known in studies}
    if not any(cases.values()):
        raise UserError(f"--patient: no patient or case is called {patient!r}. Give it as the case table has it.")
    conversions = lineage.of_step(convert.STEP.name)
    stored = {node.outputs[_FINGERPRINT] for node in conversions}
    while True:
        scans = _same_scans(
            {scan for known in studies for key in cases[known] for scan in known.scans[key]}, stored, objects
        )
        more = {
            known: known.of_same_people(keys | {key for key in known.names if known.scans[key] & scans})
            for known, keys in cases.items()
        }
        if more == cases:
            break
        cases = more
    others = {scan for known in studies for key in known.names.keys() - cases[known] for scan in known.scans[key]}
    earlier = {scan for known in studies for key in cases[known] for scan in known.earlier_scans[key]}
    for scan in earlier - scans:
        if (same := _same_scans({scan}, stored, objects)).isdisjoint(others):
            scans |= same
    # With another mask, or other code, one image has another fingerprint.
    images = {node.outputs["image.nii.gz"] for node in conversions if node.outputs[_FINGERPRINT] in scans}
    return Person(cases, [node for node in conversions if node.outputs["image.nii.gz"] in images])


def checked_scans(node: Node) -> dict[str, str]:
    """Release 0.1.0 named cases and roles in another way, here and below."""
    cases = node.record.request["settings"]["cases"]
    if f"{_FINGERPRINT}/0" in node.inputs:
        return {case_key(case): node.inputs[f"{_FINGERPRINT}/{place}"] for place, case in enumerate(cases)}
    return {key: node.inputs[f"fingerprints/{place}"] for place, key in enumerate(cases)}


def split_patients(node: Node) -> dict[str, split.Patient]:
    settings = node.record.request["settings"]
    if "patient_of" in settings:
        return {key: split.Patient(key, key, number) for key, number in settings["patient_of"].items()}
    return {each["case"]: split.Patient(**each) for each in settings["patients"]}


def _same_scans(scans: Collection[str], among: Collection[str], objects: Objects) -> set[str]:
    def load(digests: Iterable[str]) -> dict[str, np.ndarray]:
        # Release 0.1.0 had two views.
        arrays = {digest: np.load(objects.path(digest)) for digest in digests if objects.path(digest).exists()}
        return {digest: each if len(each) > 2 else each[[0, 1, 0]] for digest, each in arrays.items()}

    found, own = set(scans), load(scans)
    for batch in batched(sorted(set(among) - found) if own else (), _COMPARED_AT_ONCE, strict=False):
        digests = list(both := own | load(batch))
        pairs = same_scans(np.stack(list(both.values())))
        found.update(digests[second] for first, second in pairs if first < len(own))
    return found
