"""A study: its cohorts, methods and splits, and the files that its steps pass on."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from prostaflow.engine.files import digest_json
from prostaflow.engine.typed import to_json
from prostaflow.errors import UserError
from prostaflow.imaging.tasks import GLAND, T2, Task
from prostaflow.scoring.columns import GLAND_VOLUME
from prostaflow.study.cohorts import Case, Cohort
from prostaflow.study.groups import column_values
from prostaflow.study.method import Method
from prostaflow.study.paths import ResultPaths
from prostaflow.study.patients import Link
from prostaflow.study.runs import RunId
from prostaflow.study.settings import StudySettings
from prostaflow.study.splits import Split, draw_folds, make_splits, pretraining_cases
from prostaflow.study.sweeps import Variant

_MAX_LISTED = 40


@dataclass(frozen=True)
class StudyData:
    """A study before it is split, which is all that checking its data takes."""

    settings: StudySettings
    task: Task
    paths: ResultPaths
    store: str
    cohorts: dict[str, Cohort]
    """Those that some setup or model uses."""
    methods: dict[str, Method]
    variants: list[Variant]
    """Those of the methods that `vary` made."""
    patient_of: dict[Case, int]
    patient_links: list[Link]
    """Why cases with different `patient` values are one person."""

    @property
    def cases(self) -> list[Case]:
        return [case for cohort in self.cohorts.values() for case in cohort.cases]

    def converted(self, case: Case, name: str) -> str:
        return self.paths.converted(case.cohort, case.id, name)

    def image(self, case: Case) -> str:
        return self.converted(case, "image.nii.gz")

    def mask(self, case: Case, task: Task | None = None) -> str:
        """The reference: all of it, or only the gland for that task."""
        is_gland_apart = task == GLAND and self.cohorts[case.cohort].task.zones
        return self.converted(case, "gland.nii.gz" if is_gland_apart else "mask.nii.gz")

    def scored_task(self, cohort: str) -> Task:
        """A cohort with no zones is scored on the gland alone."""
        own = self.cohorts[cohort].task
        return self.task if own.zones else own

    def channels(self, case: Case, names: Sequence[str]) -> list[str]:
        """None at all for the T2 alone."""
        paths = [self.image(case) if name == T2 else self.paths.channel(case.cohort, case.id, name) for name in names]
        return [] if tuple(names) == (T2,) else paths

    def given_gland(self, case: Case, task: Task) -> str | None:
        return self.mask(case, GLAND) if task.is_given_gland else None


@dataclass(frozen=True)
class Study(StudyData):
    fold_of: dict[Case, int]
    splits: list[Split]
    pretraining: dict[str, list[Case]]
    """The cases that pre-train each model that has `pretrain`."""
    subgroups: dict[str, dict[Case, str]]
    """Each tested case's value, by the column."""

    @cached_property
    def runs(self) -> dict[RunId, Split]:
        return {
            RunId(name, split.setup, split.fold, repeat=repeat): split
            for name, method in self.methods.items()
            for repeat in range(self.settings.repeats if method.trains else 1)
            for split in self.splits
            if (split.train if method.trains else split.test)
        }

    def seed_of(self, run: RunId) -> list[int]:
        first = [self.settings.seed, self.split_of(run).fold]
        return [*first, 0, run.repeat] if run.repeat else first

    def runs_of(self, model: str) -> dict[RunId, Split]:
        return {run: split for run, split in self.runs.items() if run.model == model}

    @cached_property
    def other_files(self) -> list[str]:
        """The user's files that the study reads, beside each case's scan and masks."""
        channels = [each.path for case in self.cases for each in case.channels.values()]
        return channels + [path for name, method in self.methods.items() for path in method.files(self, name)]

    @property
    def caveats(self) -> list[str]:
        own = [text for name, method in self.methods.items() if (text := method.caveat(self, name))]
        sweeps = dict.fromkeys(variant.sweep for variant in self.variants)
        return own + [
            f"The best of the sweep {name} was chosen on test cases, so its score is optimistic." for name in sweeps
        ]

    def split_of(self, run: RunId) -> Split:
        return self.runs[run.whole]

    def first_predictions(self, setups: Collection[str]) -> dict[tuple[str, str, Case], str]:
        """By model, setup and case: the mask of the first fold that tests the case."""
        found: dict[tuple[str, str, Case], str] = {}
        for run, split in self.runs.items():
            for case in split.test if run.setup in setups else ():
                found.setdefault((run.model, run.setup, case), self.paths.prediction(run, case.cohort, case.id))
        return found

    def digest(self) -> str:
        """Of what the user declared, whatever this release makes of it."""
        # The audit checks who is one person for itself, so these may be added to a finished study.
        left_out = {"store": True, "cohorts": {"__all__": {"hospital", "ignore_dicom_ids"}}}
        settings = self.settings.model_dump(exclude=left_out, exclude_unset=True)  # type: ignore[arg-type]
        cases = {
            name: [(case.id, case.patient, case.fold, case.series, case.files) for case in cohort.cases]
            for name, cohort in self.cohorts.items()
        }
        parts = [to_json(each.part) for case in self.cases for each in case.channels.values()]
        columns = [*self.settings.stratify, *self.settings.subgroups]
        groups = [case.row.cells.get(column) for column in columns for case in self.cases]
        return digest_json([settings, cases, *self.other_files, *parts, *groups])

    @property
    def is_synthetic(self) -> bool:
        return any(cohort.is_synthetic for cohort in self.cohorts.values())

    @property
    def has_report(self) -> bool:
        return self.settings.report != "none" and any(split.test for split in self.splits)


def split_study(data: StudyData, measure: Callable[[StudyData], dict[Case, float]]) -> Study:
    """`measure` gives each case's gland volume, where the folds are balanced on that."""
    if refused := [f"cohorts.{name}: {why}" for name, cohort in data.cohorts.items() for _, why in cohort.refused]:
        if len(refused) > _MAX_LISTED:
            refused[_MAX_LISTED:] = [f"and {len(refused) - _MAX_LISTED} more, which `prostaflow check` lists."]
        raise UserError("\n".join(refused))
    gland_ml = measure(data) if GLAND_VOLUME in data.settings.stratify else {}
    fold_of = draw_folds(data.settings, data.cohorts, data.patient_of, gland_ml)
    splits = make_splits(data.settings, data.cohorts, data.patient_of, fold_of)
    pretraining = {
        name: pretraining_cases(name, data.cohorts[cohort], splits, data.patient_of)
        for name, cohort in pretraining_cohorts(data.methods).items()
    }
    tested = list(dict.fromkeys(case for split in splits for case in split.test))
    columns = (column for column in data.settings.subgroups if column != GLAND_VOLUME)
    subgroups = {column: column_values("subgroups", column, tested) for column in columns}
    study = Study(**vars(data), fold_of=fold_of, splits=splits, pretraining=pretraining, subgroups=subgroups)
    for name in data.settings.setups.keys() - {run.setup for run in study.runs}:
        if not data.settings.setups[name].train:
            raise UserError(f"setups.{name}.train: every model needs training, so give the cohorts to train on.")
    for name, method in data.methods.items():
        if (method.trains or method.is_outside) and not study.runs_of(name):
            raise UserError(f"models.{name}: it needs a setup that has `{'train' if method.trains else 'test'}`.")
    return study


def pretraining_cohorts(methods: Mapping[str, Method]) -> dict[str, str]:
    networks = ((name, model) for name, method in methods.items() for model in method.networks)
    return {name: model.pretraining.pretrain for name, model in networks if model.pretraining.pretrain}
