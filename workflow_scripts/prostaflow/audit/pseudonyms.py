"""Random names for a study's cases, patients and raw files."""

import secrets
from collections.abc import Hashable, Iterable
from typing import Any

from prostaflow.study.paths import case_folder
from prostaflow.study.study import Study


class Pseudonyms:
    def __init__(self, study: Study) -> None:
        self._study = study
        cohorts = study.cohorts.values()
        cases = [case for cohort in cohorts for case in cohort.cases]
        excluded = [(cohort.name, case) for cohort in cohorts for case in cohort.settings.exclude]
        self._cases = _shuffled_names("case", [*((case.cohort, case.id) for case in cases), *excluded])
        self._patients = _shuffled_names("patient", [self._patient(case.cohort, case.patient) for case in cases])
        self._raw_files = _shuffled_names("raw", [path for case in cases for path in case.files.values()])
        self._folders = {(cohort, case_folder(case)): name for (cohort, case), name in self._cases.items()}

    def case(self, cohort: str, case: str) -> str:
        return self._cases[cohort, case]

    def row(self, row: dict[str, Any]) -> dict[str, Any]:
        """A row of splits.csv or cases.csv. A user's reason for excluding a case may name the patient."""
        patient = self._patients[self._patient(row["cohort"], row["patient"])] if row["patient"] else ""
        withheld = {"reason": "withheld"} if row.get("role") == "excluded" else {}
        return row | {"case": self.case(row["cohort"], row["case"]), "patient": patient} | withheld

    def path(self, path: str) -> str:
        """Relative to the study's results, where a case's id comes right after its cohort's name."""
        if path in self._raw_files:
            return self._raw_files[path]
        parts = path.removeprefix(f"{self._study.paths.root}/").split("/")
        if parts[0] == "cohorts" or parts[:2] == ["work", "prepared"]:
            parts[-2] = self._folders[parts[-3], parts[-2]]
        elif parts[:2] == ["work", "probabilities"] or (parts[0] == "runs" and parts[4] == "predictions"):
            suffix = ".npy" if parts[0] == "work" else ".nii.gz"
            parts[-1] = self._folders[parts[-2], parts[-1].removesuffix(suffix)] + suffix
        return "/".join(parts)

    def mapping(self) -> list[dict[str, str]]:
        rows = [(name, cohort, case) for (cohort, case), name in self._cases.items()]
        rows += [(name, source, patient) for (source, patient), name in self._patients.items()]
        rows += [(name, "", path) for path, name in self._raw_files.items()]
        return [dict(zip(("pseudonym", "within", "original"), row, strict=True)) for row in sorted(rows)]

    def _patient(self, cohort: str, patient: str) -> tuple[str, str]:
        return self._study.cohorts[cohort].source, patient


def _shuffled_names(prefix: str, originals: Iterable[Hashable]) -> dict[Any, str]:
    # Random, not hashed or in order: ids are short enough to guess.
    distinct = list(set(originals))
    secrets.SystemRandom().shuffle(distinct)
    return {original: f"{prefix}-{number:05}" for number, original in enumerate(distinct)}
