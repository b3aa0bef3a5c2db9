"""What a paper must say of itself, and the job that makes its tables and figure."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import ClassVar

from prostaflow.engine.step import Step
from prostaflow.engine.tickets import Job, Unit
from prostaflow.learning.models import Model
from prostaflow.papers import figure
from prostaflow.papers.faithfulness import CohortEntry, Inputs, ModelEntry, Settings, SetupEntry, Span
from prostaflow.study.cohorts import Case
from prostaflow.study.method import Method
from prostaflow.study.models import changed_settings
from prostaflow.study.settings import StudySettings
from prostaflow.study.study import Study


class Paper(ABC):
    """`papers/registry.py` lists them."""

    name: str
    data_sets: ClassVar[Mapping[str, list[Span]]]
    """All that it says of each, by the name that `stands_for` takes."""
    tables: tuple[str, ...]
    tables_step: Step[Inputs, Settings]
    reads_masks = False

    @abstractmethod
    def lacking(self, settings: StudySettings, methods: Mapping[str, Method]) -> str | None:
        """What a study needs to make its tables, if this one does not have it."""

    @abstractmethod
    def split_difference(self, cases: list[Case], held_out: list[list[Case]]) -> str | None:
        """For one training cohort, and what each fold holds out of it."""

    @abstractmethod
    def figure_rows(self, study: Study, networks: Mapping[str, Model]) -> list[list[figure.Wish]]:
        """Cases should be the first in order, so that none is picked for its looks."""

    def pretraining_difference(self, study: Study, cases: list[Case]) -> str | None:
        return "it is pre-trained"

    def varied_settings(self, model: Model) -> set[str]:
        """Those that the paper itself varies, or that are judged apart."""
        return {"pretrain", "precision"}

    def job(self, study: Study, data_sets: Mapping[str, list[Span]]) -> Job:
        networks = {
            name: each.networks[0] for name, each in study.methods.items() if each.networks and not each.is_control
        }
        units = [self._tables(study, data_sets), figure.unit(study, self.figure_rows(study, networks))]
        return Job("paper", ["aggregate"], units, is_final=True)

    def _tables(self, study: Study, data_sets: Mapping[str, list[Span]]) -> Unit:
        paths = study.paths
        masks: dict[str, str] = {}
        for setup in study.settings.setups if self.reads_masks else ():
            tested = dict.fromkeys(case for split in study.splits if split.setup == setup for case in split.test)
            masks |= {
                f"{setup}/{case.cohort}/{number}": study.mask(case, study.task) for number, case in enumerate(tested)
            }
        measurements = {case.key: study.converted(case, "case.json") for case in study.cases}
        cohorts = [
            CohortEntry(
                name, each.is_synthetic, each.settings.stands_for, data_sets.get(each.settings.stands_for or "", [])
            )
            for name, each in study.cohorts.items()
        ]
        setups = [self._setup(study, name) for name in study.settings.setups]
        settings = Settings([self._model(study, name) for name in study.methods], setups, cohorts)
        names = [f"{stem}.{suffix}" for stem in self.tables for suffix in ("csv", "md", "tex")]
        inputs = Inputs(paths.table("summary.csv"), paths.splits, measurements, masks)
        return self.tables_step.unit(inputs, settings, {name: paths.table(name) for name in names})

    def _setup(self, study: Study, name: str) -> SetupEntry:
        train = study.settings.setups[name].train
        trained = [set(split.train) for split in study.splits if split.setup == name]
        cohorts = (study.cohorts[cohort].cases for cohort in train)
        found = (
            self.split_difference(cases, [[case for case in cases if case not in fold] for fold in trained])
            for cases in cohorts
        )
        return SetupEntry(name, train, next(filter(None, found), None))

    def _model(self, study: Study, name: str) -> ModelEntry:
        method = study.methods[name]
        if not method.networks:
            return ModelEntry(name, method.recipe_name, method.is_control, None, {}, None)
        model, pretraining = method.networks[0], study.pretraining.get(name)
        changed = {
            key: f"{key} {value} (not {usual})"
            for key, (value, usual) in changed_settings(model).items()
            if key not in self.varied_settings(model)
        }
        difference = self.pretraining_difference(study, pretraining) if pretraining else None
        return ModelEntry(name, method.recipe_name, method.is_control, model, changed, difference)
