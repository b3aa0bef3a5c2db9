"""Which cases are one person. Splits, the summary's n, the statistics and the audit all follow this one answer.

`twins.with_twins` completes it once the scans' content is known.
"""

import os
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

from prostaflow.errors import UserError
from prostaflow.scoring.twins import linked
from prostaflow.study.cohorts import Case, Cohort
from prostaflow.study.data_sets import DATA_SETS
from prostaflow.study.patient_ids import DICOM, PATIENT, PatientId, patient_ids
from prostaflow.study.spelling import spellings, words


@dataclass(frozen=True)
class Link:
    """Two cases of one person."""

    first: Case
    second: Case
    shared: str
    """What they have in common, in words."""


def identify_patients(cohorts: Sequence[Cohort], used: Collection[str]) -> tuple[dict[Case, int], list[Link]]:
    """A number for each person, by case; and the links that the tables' `patient` values do not show."""
    links, unsettled = list(_same_image(cohorts)), []
    for first, second in _same_ids(patient_ids(cohorts)):
        share_ids = _share_ids(first.cohort, second.cohort)
        if share_ids is None:
            unsettled.append(Link(first.case, second.case, _what_is_shared(first, second)))
        elif share_ids:
            _refuse_contradiction(first, second)
            links.append(Link(first.case, second.case, _what_is_shared(first, second)))
    cases = [case for cohort in cohorts for case in cohort.cases]
    patient_of = linked(cases, [(link.first, link.second) for link in links])
    for link in unsettled:
        if (
            link.first.cohort in used
            and link.second.cohort in used
            and patient_of[link.first] != patient_of[link.second]
        ):
            raise UserError(
                f"{link.first} and {link.second} have the same {link.shared}, but come from different tables. Give "
                "both cohorts a `hospital`: the same name if an id means one person in both, as in two exports of "
                "one hospital, and different names if the ids only clash."
            )
    return patient_of, [link for link in links if link.first.patient != link.second.patient]


def _same_image(cohorts: Sequence[Cohort]) -> Iterator[Link]:
    first_with: dict[tuple[str, str | None], Case] = {}
    for case in (case for cohort in cohorts for case in cohort.cases):
        # Two series in one DICOM folder need not be one patient's, so the series is part of the image's name.
        first = first_with.setdefault((os.path.realpath(case.files["image"]), case.series), case)
        if first is not case:
            yield Link(first, case, "image file")


def _same_ids(ids: Sequence[PatientId]) -> Iterator[tuple[PatientId, PatientId]]:
    by_spelling = defaultdict(list)
    for each in ids:
        for spelling in spellings(each.value):
            by_spelling[spelling].append(each)
    for same in by_spelling.values():
        if all(each.is_doubtful and each.kind != PATIENT for each in same):
            continue  # an anonymiser's id, on thousands of cases
        for first, second in combinations(same, 2):
            if first.case is not second.case and _is_evidence(first, second):
                yield first, second


def _is_evidence(first: PatientId, second: PatientId) -> bool:
    if first.cohort.source != second.cohort.source:
        return not (first.is_doubtful and second.is_doubtful)
    # One table's columns are separate numberings: its patient 7 need not have the MRN 7.
    return first.kind == second.kind and (first.kind == PATIENT or not first.is_doubtful)


def _share_ids(first: Cohort, second: Cohort) -> bool | None:
    """Whether an id means the same person in both; None where the study does not say."""
    if first.settings.hospital and second.settings.hospital:
        return words(first.settings.hospital) == words(second.settings.hospital)
    if first.source == second.source:
        return True
    if first.is_synthetic or second.is_synthetic:
        return False
    if all(cohort.settings.hospital or cohort.settings.layout in DATA_SETS for cohort in (first, second)):
        return False
    return None


def _what_is_shared(first: PatientId, second: PatientId) -> str:
    kinds = (
        "case id" if each.kind == PATIENT and "patient" not in each.case.ids else each.kind for each in (first, second)
    )
    return " or ".join(dict.fromkeys(kinds))


def _refuse_contradiction(first: PatientId, second: PatientId) -> None:
    if first.kind != DICOM or first.cohort.source != second.cohort.source:
        return
    names = [each.case.ids.get("patient") for each in (first, second)]
    if names[0] and names[1] and spellings(names[0]).isdisjoint(spellings(names[1])):
        raise UserError(
            f"{first.case} and {second.case} have the same {DICOM}, but not the same `patient`. If they are one "
            "person, give them one `patient`. If the table is right, set the cohort's `ignore_dicom_ids: true`."
        )
