"""Folds by patient, and the cases on each side of every run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import ceil

from prostaflow.engine.files import digest_json
from prostaflow.errors import UserError
from prostaflow.imaging.tasks import CASCADE
from prostaflow.study.cohorts import Case, Cohort
from prostaflow.study.folds import assign_folds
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
    validation: list[Case] = field(default_factory=list)

    @property
    def name(self) -> str:
        return split_name(self.setup, self.fold)


def draw_folds(
    study: StudySettings, cohorts: Mapping[str, Cohort], patient_of: Mapping[Case, int], gland_ml: Mapping[Case, float]
) -> dict[Case, int]:
    """Of the cohorts that some setup divides into folds."""
    folded = {
        name
        for setup in study.setups.values()
        if setup.split == "folds" and not setup.holdout
        for name in setup.train
        if name in setup.test or not _only_helps(study, cohorts[name])
    }
    fold_of = assign_folds(study, [cohorts[name] for name in sorted(folded)], patient_of, gland_ml)
    return {case: fold_of[patient_of[case]] for name in sorted(folded) for case in cohorts[name].cases}


def make_splits(
    study: StudySettings, cohorts: Mapping[str, Cohort], patient_of: Mapping[Case, int], fold_of: Mapping[Case, int]
) -> list[Split]:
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
            held_out = [{case for case in own if fold_of[case] == fold} for fold in range(study.folds)]
        else:
            held_out = [set(cohorts[cohort].cases) for cohort in setup.train if cohort in setup.test] or [set()]
        for fold, cases in enumerate(held_out):
            test = [case for case in tested if case.cohort not in setup.train or case in cases]
            whole = _split(name, fold, pool, test, {patient_of[case] for case in cases}, patient_of)
            splits.append(_thinned(whole, setup, study.seed, cohorts, patient_of))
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


def _thinned(
    split: Split, setup: SetupSettings, seed: int, cohorts: Mapping[str, Cohort], patient_of: Mapping[Case, int]
) -> Split:
    """Without its `validation` patients, who come from the end of each cohort's order, and cut to `train_fraction`."""
    if setup.train_fraction == 1 and not setup.validation:
        return split
    training, validating, kept = {patient_of[case] for case in split.train}, set(), set()
    for cohort in setup.train:
        patients = [each for each in _shuffled(cohorts[cohort].cases, seed, patient_of) if each in training]
        rest = max(1, len(patients) - _share(setup.validation, len(patients)))
        validating.update(patients[rest:])
        kept.update(patients[: _share(setup.train_fraction, rest)])
    validation = [case for case in split.train if patient_of[case] in validating - kept]
    if setup.validation and not validation:
        raise UserError(f"setups.{split.setup}.validation: {split.name} has no training patient to spare. Remove it.")
    left_out = {case: "left out by train_fraction" for case in split.train if patient_of[case] not in kept | validating}
    train = [case for case in split.train if patient_of[case] in kept]
    return replace(split, train=train, validation=validation, unused=split.unused | left_out)


def _shuffled(cases: Sequence[Case], seed: int, patient_of: Mapping[Case, int]) -> list[int]:
    """Their patients. It goes by their places and not their names, so that a copy with pseudonyms does the same."""
    places = {patient: place for place, patient in enumerate(dict.fromkeys(map(patient_of.__getitem__, cases)))}
    return sorted(places, key=lambda patient: digest_json([seed, places[patient]]))


def _share(fraction: float, patients: int) -> int:
    return ceil(round(fraction * patients, 6))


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
