"""What a report is made from. Lists keep the study file's order, which a key's mappings lose."""

from dataclasses import dataclass
from typing import Literal

from prostaflow.imaging.tasks import Task
from prostaflow.learning.models import Model


@dataclass(frozen=True)
class CohortEntry:
    name: str
    is_synthetic: bool
    citation: str | None


@dataclass(frozen=True)
class SetupEntry:
    name: str
    train: list[str]
    test: list[str]
    split: Literal["folds", "holdout", "leave_one_out", "none"]


@dataclass(frozen=True)
class MethodEntry:
    name: str
    networks: list[Model]
    description: str | None
    """A sentence, for what its networks' settings do not say."""


@dataclass(frozen=True)
class TrainingEntry:
    model: str
    setup: str
    fold: str


@dataclass(frozen=True)
class StudyDesign:
    name: str
    task: Task
    seed: int
    folds: int
    version: str
    cohorts: list[CohortEntry]
    setups: list[SetupEntry]
    methods: list[MethodEntry]

    @property
    def is_synthetic(self) -> bool:
        return any(cohort.is_synthetic for cohort in self.cohorts)


@dataclass(frozen=True)
class Inputs:
    cases: str
    summary: str
    comparison: str | None
    scans: str
    problems: str
    splits: str
    patients: str
    history: list[str]
    """Of each of the settings' trainings; likewise `environment`."""
    environment: list[str]
    prediction: dict[str, str]
    """By model/setup/cohort/case. Masks and images are by cohort/case."""
    mask: dict[str, str]
    image: dict[str, str]


@dataclass(frozen=True)
class Settings:
    study: StudyDesign
    trainings: list[TrainingEntry]
    template: str
