"""Each patient's fold: as a table gives it, or else drawn so that the folds are balanced."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from prostaflow.engine.files import digest_json
from prostaflow.errors import UserError
from prostaflow.scoring.columns import GLAND_VOLUME
from prostaflow.study.cohorts import Case, Cohort
from prostaflow.study.groups import column_values
from prostaflow.study.settings import StudySettings
from prostaflow.study.spelling import natural_order


def assign_folds(
    study: StudySettings, cohorts: Sequence[Cohort], patient_of: Mapping[Case, int], gland_ml: Mapping[Case, float]
) -> dict[int, int]:
    """By patient. `gland_ml` is needed only to `stratify` on it."""
    fold_of = _given_folds(study.folds, cohorts, patient_of)
    cases = [case for cohort in cohorts for case in cohort.cases]
    columns = [column_values("stratify", name, cases) for name in study.stratify if name != GLAND_VOLUME and cases]
    for cohort in cohorts:
        named_by = {patient_of[case]: case for case in cohort.cases}
        if len(named_by) < study.folds:
            raise UserError(
                f"folds: {study.folds} folds need as many patients, but cohort `{cohort.name}` has {len(named_by)}. "
                "Lower `folds`, or use `holdout`."
            )
        if study.patients_per_fold:
            for place, patient in enumerate(sorted(named_by, key=lambda each: natural_order(named_by[each].patient))):
                fold_of.setdefault(patient, min(place // study.patients_per_fold, study.folds - 1))
        dealer = _Dealer(study, columns, gland_ml)
        for patient in named_by.keys() & fold_of.keys():
            dealer.add(named_by[patient], fold_of[patient])
        for case in sorted((named_by[patient] for patient in named_by.keys() - fold_of.keys()), key=dealer.order):
            fold_of[patient_of[case]] = dealer.deal(case)
        if empty := [fold for fold in range(study.folds) if not dealer.sizes[fold]]:
            raise UserError(
                f"folds: cohort `{cohort.name}` has no patient in fold {empty[0]} of {study.folds}. "
                "Check the table's `fold` column, which counts from 0, and `patients_per_fold`, or change `folds`."
            )
    return fold_of


class _Dealer:
    """One cohort's patients, each as one of their cases."""

    def __init__(
        self, study: StudySettings, columns: Sequence[Mapping[Case, str]], gland_ml: Mapping[Case, float]
    ) -> None:
        self._study, self._columns, self._gland_ml = study, columns, gland_ml
        self.sizes: Counter[int] = Counter()
        self._with_value: Counter[tuple[int, int, str]] = Counter()
        self._total_ml: dict[int, float] = defaultdict(float)

    def order(self, case: Case) -> tuple[object, ...]:
        """Those who are alike come one after the other, and so go to different folds."""
        # A hash shuffles in the same way on every machine and library version.
        shuffled = digest_json([self._study.seed, case.patient])
        return [natural_order(column[case]) for column in self._columns], -self._gland_ml.get(case, 0), shuffled

    def deal(self, case: Case) -> int:
        """To the smallest fold; of several, to the one with the fewest who are alike, and then the least gland."""

        def fullness(fold: int) -> tuple[float, ...]:
            alike = (self._with_value[fold, number, column[case]] for number, column in enumerate(self._columns))
            return self.sizes[fold], *alike, round(self._total_ml[fold], 6)

        self.add(case, fold := min(range(self._study.folds), key=fullness))
        return fold

    def add(self, case: Case, fold: int) -> None:
        self.sizes[fold] += 1
        self._with_value.update((fold, number, column[case]) for number, column in enumerate(self._columns))
        self._total_ml[fold] += self._gland_ml.get(case, 0)


def _given_folds(folds: int, cohorts: Sequence[Cohort], patient_of: Mapping[Case, int]) -> dict[int, int]:
    first: dict[int, Case] = {}
    fold_of = {}
    for case in (case for cohort in cohorts for case in cohort.cases):
        if case.fold is None:
            continue
        if case.fold >= folds:
            raise UserError(f"folds: {case} has `fold` {case.fold}, but {folds} folds are numbered 0 to {folds - 1}.")
        other = first.setdefault(patient_of[case], case)
        if other.fold != case.fold:
            raise UserError(f"cohorts.{case.cohort}: {case} and {other} are one patient, so give them the same `fold`.")
        fold_of[patient_of[case]] = case.fold
    return fold_of
