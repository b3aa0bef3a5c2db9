"""Which cases are one person."""

import os
from collections.abc import Hashable, Iterable

from prostaflow.study.cohorts import Case, Cohort
from prostaflow.study.twins import linked


def identify_patients(cohorts: Iterable[Cohort]) -> dict[Case, int]:
    """One number for the cases that share a patient id in one table, or an image file, directly or through others."""
    cases = []
    links: list[tuple[Case, Hashable]] = []
    for cohort in cohorts:
        for case in cohort.cases:
            cases.append(case)
            # Two series in one DICOM folder need not be one patient's, so the series is part of the image's name.
            links.append((case, ("image", os.path.realpath(case.files["image"]), case.series)))
            links.append((case, ("patient", cohort.source, case.patient.casefold())))
    return linked(cases, links)
