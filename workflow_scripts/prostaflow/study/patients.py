"""Which cases are one person."""

import os
from collections.abc import Hashable, Iterable

from prostaflow.study.cohorts import Case, Cohort


def identify_patients(cohorts: Iterable[Cohort]) -> dict[Case, int]:
    """One number for the cases that share a patient id in one table, or an image file, directly or through others."""
    parent: dict[Hashable, Hashable] = {}

    def root(item: Hashable) -> Hashable:
        while parent.setdefault(item, item) != item:
            item = parent[item]
        return item

    cases = []
    for cohort in cohorts:
        for case in cohort.cases:
            cases.append(case)
            # Two series in one DICOM folder need not be one patient's, so the series is part of the image's name.
            image = (os.path.realpath(case.files["image"]), case.series)
            for link in (("patient", cohort.source, case.patient.casefold()), ("image", image)):
                parent[root(case)] = root(link)
    numbers: dict[Hashable, int] = {}
    return {case: numbers.setdefault(root(case), len(numbers)) for case in cases}
