"""The ids that each case's table, paths and DICOM header give its patient."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from prostaflow.errors import UserError
from prostaflow.imaging.formats.names import VOLUME_SUFFIXES
from prostaflow.study.cohorts import Case, Cohort
from prostaflow.study.spelling import is_placeholder, words

PATIENT, DICOM, BIDS = "`patient`", "DICOM PatientID", "BIDS subject"
_BIDS_SUBJECT = re.compile(r"(?:^|/)sub-([^\W_]+)(?=[/_](?:ses-|anat/|T2w|run-|acq-)|/sub-)")
_USUAL_VISITS, _MOST_VISITS = 3, 10


@dataclass(frozen=True)
class PatientId:
    case: Case
    cohort: Cohort
    kind: str
    """Where it stands, in words that a message can show. The value may not be shown."""
    value: str
    is_doubtful: bool = False
    """An anonymiser's one id for everybody, or a case's own id where the table has a better one."""


def patient_ids(cohorts: Sequence[Cohort]) -> list[PatientId]:
    ids = [each for cohort in cohorts for case in cohort.cases for each in _ids_in_row(case, cohort)]
    ids += _dicom_ids(cohorts)
    tables: dict[str, set[str]] = defaultdict(set)
    for cohort in cohorts:
        tables[cohort.source].update(case.id for case in cohort.cases)
    groups = defaultdict(list)
    for each in ids:
        if each.kind == PATIENT or not is_placeholder(each.value):
            groups[each.cohort.source, each.kind, words(each.value)].append(each)
    judged = []
    for (source, kind, _), group in groups.items():
        if kind != PATIENT and _is_anonymisers(group, len(tables[source])):
            group = [replace(each, is_doubtful=True) for each in group]
        judged += group
    return judged


def _ids_in_row(case: Case, cohort: Cohort) -> Iterator[PatientId]:
    others = {f"`{column}`": value for column, value in case.ids.items() if column != "patient"}
    if subjects := _BIDS_SUBJECT.findall(case.files["image"]) or _BIDS_SUBJECT.findall(case.id):
        others[BIDS] = f"sub-{subjects[-1]}"
    yield PatientId(case, cohort, PATIENT, case.patient, is_doubtful=bool(others) and "patient" not in case.ids)
    for kind, value in others.items():
        yield PatientId(case, cohort, kind, value)


def _dicom_ids(cohorts: Sequence[Cohort]) -> list[PatientId]:
    scans = [
        (case, cohort)
        for cohort in cohorts
        if not cohort.is_synthetic and not cohort.settings.ignore_dicom_ids
        for case in cohort.cases
        if not case.files["image"].lower().endswith(VOLUME_SUFFIXES) or os.path.isdir(case.files["image"])
    ]
    if not scans:
        return []
    from prostaflow.imaging.formats.dicom_patient import PatientIds  # pydicom is slow to import

    headers = PatientIds()
    return [PatientId(case, cohort, DICOM, headers.of(case.files["image"], case.series)) for case, cohort in scans]


def _is_anonymisers(group: Sequence[PatientId], table_size: int) -> bool:
    """Whether one table's cases have this id by an anonymiser's doing, and not as one person's visits."""
    count, first = len({each.case.id for each in group}), group[0]
    are_named = all("patient" in each.case.ids for each in group)
    if count == table_size and (count > 2 or are_named):
        return count > 1
    if count <= _USUAL_VISITS or (count <= _MOST_VISITS and count <= table_size / 3):
        return False
    if first.kind == BIDS:
        return False
    if not are_named:
        raise UserError(
            f"cohorts.{first.cohort.name}: {count} of its table's {table_size} cases have one {first.kind}, such as "
            f"{first.case.id!r} and {group[-1].case.id!r}. That may be one patient's visits, or an anonymiser's one "
            "id for everybody. Say who is who in a `patient` column."
        )
    return True
