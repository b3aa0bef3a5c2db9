"""Random names for a study's cases, patients and raw files."""

import re
import secrets
from collections.abc import Hashable, Iterable, Mapping
from typing import Any

from prostaflow.errors import UserError
from prostaflow.scoring.columns import IDENTITY, METRICS, TOLERANCE, VOLUMES, Row
from prostaflow.study.cohorts import Case
from prostaflow.study.paths import case_folder
from prostaflow.study.study import Study

_HARMLESS_COLUMNS = {*IDENTITY, *METRICS, "role", "reason", "region", "status", TOLERANCE, *VOLUMES}
_NAME, _RUN = "[^/]+", "[^/]+/[^/]+/fold[0-9]+"
# The paths below a study's results. Any other may hold an id, and is refused.
_WITH_A_CASE = [
    re.compile(rf"(?P<start>{start}/(?P<cohort>{_NAME})/)(?P<case>{_NAME})(?P<end>{end})")
    for start, end in (
        ("cohorts", r"/[a-z]+\.[a-z.]+"),
        ("channels", r"/\w+\.nii\.gz"),
        ("work/prepared/[0-9a-f]+", r"/[a-z]+\.[a-z]+"),
        (f"work/probabilities/{_RUN}", r"\.npy"),
        (f"runs/{_RUN}/predictions", r"\.nii\.gz"),
    )
]
_WITHOUT_A_CASE = re.compile(
    rf"splits\.csv|report\.html|methods\.txt|(check|tables|figures|work|work/fitted)/{_NAME}|phantoms/.+"
    rf"|(runs/{_RUN}|pretrained/{_NAME})/(model/.+|{_NAME})"
)


class Pseudonyms:
    """What it does not know, it refuses."""

    def __init__(self, study: Study, patient_of: Mapping[Case, int], other_files: Iterable[str] = ()) -> None:
        self._study, cases = study, study.cases
        excluded = [(name, case) for name, cohort in study.cohorts.items() for case in cohort.settings.exclude]
        self._cases = shuffled_names("case", [*((case.cohort, case.id) for case in cases), *excluded])
        people = shuffled_names("patient", [patient_of[case] for case in cases])
        self._patients = {(case.cohort, case.id): people[patient_of[case]] for case in cases}
        self._raw_files = shuffled_names(
            "raw", [*(path for case in cases for path in case.files.values()), *other_files]
        )
        self._folders = {(cohort, case_folder(case)): name for (cohort, case), name in self._cases.items()}

    def row(self, row: Row) -> Row:
        """A row of splits.csv or cases.csv. A user's reason for excluding a case may name the patient."""
        case = row["cohort"], row["case"]
        if unknown := sorted(row.keys() - _HARMLESS_COLUMNS):
            raise _unknown(f"the column `{unknown[0]}`")
        if case not in self._cases:
            raise _unknown(f"the case {row['case']!r}")
        withheld = {"reason": "withheld"} if row.get("role") == "excluded" else {}
        return row | {"case": self._cases[case], "patient": self._patients.get(case, "")} | withheld

    def case(self, case: Case) -> str:
        return self._cases[case.cohort, case.id]

    def path(self, path: str) -> str:
        """Relative to the study's results."""
        if path in self._raw_files:
            return self._raw_files[path]
        below = path.removeprefix(f"{self._study.paths.root}/")
        if below != path:
            for found in filter(None, (pattern.fullmatch(below) for pattern in _WITH_A_CASE)):
                if name := self._folders.get((found["cohort"], found["case"])):
                    return f"{found['start']}{name}{found['end']}"
            if _WITHOUT_A_CASE.fullmatch(below):
                return below
        raise _unknown(path)

    def mapping(self) -> list[dict[str, str]]:
        rows = {(name, cohort, case) for (cohort, case), name in self._cases.items()}
        rows |= {(self._patients[case.cohort, case.id], case.cohort, case.patient) for case in self._study.cases}
        rows |= {(name, "", path) for path, name in self._raw_files.items()}
        return [dict(zip(("pseudonym", "within", "original"), row, strict=True)) for row in sorted(rows)]


def _unknown(what: str) -> UserError:
    return UserError(f"{what} has no pseudonym and may name a patient, so nothing was exported. Run the study again.")


def shuffled_names(prefix: str, originals: Iterable[Hashable]) -> dict[Any, str]:
    # Random, not hashed or in order: ids are short enough to guess.
    distinct = list(set(originals))
    secrets.SystemRandom().shuffle(distinct)
    return {original: f"{prefix}-{number:05}" for number, original in enumerate(distinct)}
