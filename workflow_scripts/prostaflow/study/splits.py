"""Folds by patient, and the cases on each side of every run."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from prostaflow.engine.files import digest_json
from prostaflow.errors import UserError
from prostaflow.imaging.tasks import CASCADE
from prostaflow.study.cohorts import Case, Cohort, natural_order
from prostaflow.study.runs import split_name
from prostaflow.study.settings import SetupSettings, StudySettings
from prostaflow.study.validation import suggest


@dataclass(frozen=True)
class Split:
    setup: str
    fold: int
    train: list[Case]
    test: list[Case]
    unused: dict[Case, str]
    """Cases of the training cohorts that are on neither side, with the reason."""

    @property
    def name(self) -> str:
        return split_name(self.setup, self.fold)


def make_splits(study: StudySettings, cohorts: Mapping[str, Cohort], patient_of: Mapping[Case, int]) -> list[Split]:
    folded = {
        name
        for setup in study.setups.values()
        if setup.split == "folds" and not setup.holdout
        for name in setup.train
        if name in setup.test or not _only_helps(study, cohorts[name])
    }
    fold_of = _assign_folds(study, [cohorts[name] for name in sorted(folded)], patient_of)
    splits = []
    for name, setup in study.setups.items():
        pool = [case for cohort in sorted(setup.train) for case in cohorts[cohort].cases]
        tested = [case for cohort in sorted(setup.test) for case in cohorts[cohort].cases]
        if not setup.train:
            splits.append(Split(name, 0, [], tested, {}))
            continue
        if setup.holdout:
            patients = {patient_of[case] for case in _named_cases(name, setup, pool)}
            held_out = [{case for case in pool if patient_of[case] in patients}]
        elif setup.split == "folds":
            own = [case for case in pool if case.cohort in setup.test or not _only_helps(study, cohorts[case.cohort])]
            held_out = [{case for case in own if fold_of[patient_of[case]] == fold} for fold in range(study.folds)]
        else:
            held_out = [set(cohorts[cohort].cases) for cohort in setup.train if cohort in setup.test] or [set()]
        for fold, cases in enumerate(held_out):
            test = [case for case in tested if case.cohort not in setup.train or case in cases]
            splits.append(_split(name, fold, pool, test, {patient_of[case] for case in cases}, patient_of))
            if all(_only_helps(study, cohorts[case.cohort]) for case in splits[-1].train):
                raise UserError(
                    f"setups.{name}.train: fold {fold} has no case with zones to train on. "
                    "Add a cohort that has them, with `labels` such as {pz: 1, cg: 2}."
                )
    return splits


def _only_helps(study: StudySettings, cohort: Cohort) -> bool:
    """A cohort with no zones trains only a cascade's first network."""
    return study.task == CASCADE.name and not cohort.task.zones


def pretraining_cases(model: str, cohort: Cohort, splits: list[Split], patient_of: Mapping[Case, int]) -> list[Case]:
    """One pre-training serves all of a model's runs, so it leaves out every patient that any of them tests."""
    tested = {patient_of[case] for split in splits for case in split.test}
    cases = [case for case in cohort.cases if patient_of[case] not in tested]
    if not cases:
        raise UserError(f"models.{model}.pretrain: every patient of `{cohort.name}` is tested. Name another cohort.")
    return cases


def _split(
    setup: str, fold: int, pool: list[Case], test: list[Case], held_out: set[int], patient_of: Mapping[Case, int]
) -> Split:
    tested, tested_patients = set(test), {patient_of[case] for case in test}
    train, unused = [], {}
    for case in pool:
        if case in tested:
            continue
        if patient_of[case] in tested_patients:
            unused[case] = "its patient is tested in another cohort"
        elif patient_of[case] in held_out:
            unused[case] = "held out, and its cohort is not tested"
        else:
            train.append(case)
    if not train:
        raise UserError(
            f"setups.{setup}.train: fold {fold} has no case to train on, as every patient is held out or tested."
        )
    return Split(setup, fold, train, test, unused)


def _named_cases(name: str, setup: SetupSettings, pool: list[Case]) -> list[Case]:
    named = []
    for typed in setup.holdout or ():
        matches = [case for case in pool if typed in (case.id, case.key)]
        if not matches:
            hint = suggest(typed, {case.id for case in pool})
            raise UserError(f"setups.{name}.holdout: no training cohort has a case {typed!r}. {hint}")
        if len(matches) > 1:
            choices = " or ".join(case.key for case in matches)
            raise UserError(f"setups.{name}.holdout: {typed!r} is in several cohorts. Write {choices}.")
        named += matches
    for cohort in setup.test:
        if cohort in setup.train and all(case.cohort != cohort for case in named):
            raise UserError(f"setups.{name}.holdout: `{cohort}` is trained and tested on, so name some of its cases.")
    return named


def _assign_folds(study: StudySettings, cohorts: list[Cohort], patient_of: Mapping[Case, int]) -> dict[int, int]:
    fold_of = _given_folds(study.folds, cohorts, patient_of)
    for cohort in cohorts:
        names = {patient_of[case]: case.patient for case in cohort.cases}
        if len(names) < study.folds:
            raise UserError(
                f"folds: {study.folds} folds need as many patients, but cohort `{cohort.name}` has {len(names)}. "
                "Lower `folds`, or use `holdout`."
            )
        if study.patients_per_fold:
            for place, patient in enumerate(sorted(names, key=lambda each: natural_order(names[each]))):
                fold_of.setdefault(patient, min(place // study.patients_per_fold, study.folds - 1))
        sizes = Counter(fold_of[patient] for patient in names if patient in fold_of)
        # A hash shuffles in the same way on every machine and library version.
        for patient in sorted(names.keys() - fold_of.keys(), key=lambda each: digest_json([study.seed, names[each]])):
            fold_of[patient] = min(range(study.folds), key=sizes.__getitem__)
            sizes[fold_of[patient]] += 1
        if empty := [fold for fold in range(study.folds) if not sizes[fold]]:
            raise UserError(
                f"folds: cohort `{cohort.name}` has no patient in fold {empty[0]} of {study.folds}. "
                "Check the table's `fold` column, which counts from 0, and `patients_per_fold`, or change `folds`."
            )
    return fold_of


def _given_folds(folds: int, cohorts: list[Cohort], patient_of: Mapping[Case, int]) -> dict[int, int]:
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
