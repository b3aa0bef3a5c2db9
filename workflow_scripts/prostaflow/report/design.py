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
    has_given_folds: bool


@dataclass(frozen=True)
class SetupEntry:
    name: str
    train: list[str]
    test: list[str]
    split: Literal["folds", "holdout", "leave_one_out", "none"]
    train_fraction: float
    validation: float
    curve: str | None
    """The name that it shares with the setups that differ only in `train_fraction`, if there are any."""


@dataclass(frozen=True)
class NetworkEntry:
    model: Model
    changes: list[str]
    """Each setting that differs from its recipe's default, in words."""


@dataclass(frozen=True)
class MethodEntry:
    name: str
    networks: list[NetworkEntry]
    description: str | None
    """A sentence, for what its networks' settings do not say."""
    citation: str | None
    trains: bool
    is_outside: bool


@dataclass(frozen=True)
class VariantEntry:
    name: str
    sweep: str
    values: list[list[str]]
    """Each varied setting, and its value."""


@dataclass(frozen=True)
class TrainingEntry:
    model: str
    setup: str
    fold: str
    repeat: int


@dataclass(frozen=True)
class StudyDesign:
    name: str
    task: Task
    seed: int
    folds: int
    repeats: int
    fold_rule: str
    """How the folds were drawn, in words."""
    subgroups: list[str]
    tolerance_mm: float
    version: str
    cohorts: list[CohortEntry]
    setups: list[SetupEntry]
    methods: list[MethodEntry]
    variants: list[VariantEntry]
    caveats: list[str]

    @property
    def is_synthetic(self) -> bool:
        return any(cohort.is_synthetic for cohort in self.cohorts)

    @property
    def figures(self) -> list[str]:
        """Those that it has the data for."""
        has_networks = any(method.networks for method in self.methods)
        optional = {
            "subgroups": self.subgroups,
            "sweeps": self.variants,
            "data_curves": any(setup.curve for setup in self.setups),
            "validation_curves": has_networks and any(setup.validation for setup in self.setups),
        }
        always = ["heat_map", "distributions", "volumes", "agreement", "learning_curves"]
        return always + [name for name, has_data in optional.items() if has_data]

    @property
    def tables(self) -> list[str]:
        between_setups = ["setup_comparisons"] if sum(bool(setup.test) for setup in self.setups) > 1 else []
        return ["intervals", "comparisons", "ranks", *between_setups]


@dataclass(frozen=True)
class Inputs:
    cases: str
    summary: str
    agreement: str
    subgroups: str | None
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
