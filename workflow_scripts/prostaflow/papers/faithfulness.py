"""Whether a figure was made with a paper's data and settings."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from prostaflow.checking.problems import Measurements
from prostaflow.learning.models import Model
from prostaflow.report.csv_files import read_csv
from prostaflow.report.roles import KEPT_OUT
from prostaflow.report.tables import SYNTHETIC_NOTE
from prostaflow.scoring.columns import Row


@dataclass(frozen=True)
class Span:
    """The lowest and highest value that a data set has: of the whole cohort, or of every case."""

    measure: str
    low: int
    high: int


@dataclass(frozen=True)
class CohortEntry:
    name: str
    is_synthetic: bool
    stands_for: str | None
    expected: list[Span]


@dataclass(frozen=True)
class SetupEntry:
    name: str
    train: list[str]
    split_difference: str | None


@dataclass(frozen=True)
class ModelEntry:
    name: str
    recipe: str
    is_control: bool
    network: Model | None
    changed: dict[str, str]
    """Each setting that is not the recipe's default, in words."""
    pretraining_difference: str | None

    @property
    def pretrain(self) -> str | None:
        return self.network.pretraining.pretrain if self.network else None


@dataclass(frozen=True)
class Inputs:
    """Of the step that makes a paper's tables; likewise `Settings`."""

    summary: str
    splits: str
    measurements: dict[str, str]
    """By cohort/case."""
    masks: dict[str, str]
    """The tested references, by setup/cohort/number."""


@dataclass(frozen=True)
class Settings:
    models: list[ModelEntry]
    setups: list[SetupEntry]
    cohorts: list[CohortEntry]


@dataclass(frozen=True)
class Verdict:
    data: list[str]
    """How the data differ, and below how the settings do."""
    settings: list[str]
    mixed_precision: bool

    @property
    def reproduces(self) -> bool:
        return not self.data and not self.settings

    def columns(self) -> dict[str, str]:
        deviations = [*self.data, *self.settings, *(["mixed precision"] if self.mixed_precision else [])]
        return {
            "papers_data": "no" if self.data else "yes",
            "papers_settings": "no" if self.settings else "yes",
            "reproduction": "no"
            if not self.reproduces
            else "yes, in mixed precision"
            if self.mixed_precision
            else "yes",
            "differences": "; ".join(deviations),
        }


class Design:
    """A study's models, setups and cohorts, set against its paper's."""

    def __init__(self, inputs: Inputs, settings: Settings) -> None:
        self.models = {each.name: each for each in settings.models}
        self.setups = {each.name: each for each in settings.setups}
        self.cohorts = {each.name: each for each in settings.cohorts}
        self._data = {name: _data_differences(cohort, inputs.measurements) for name, cohort in self.cohorts.items()}
        for name in {row["cohort"] for row in read_csv(inputs.splits) if row["reason"] == KEPT_OUT}:
            self._data[name].append(f"scans of cohort {name} were kept out of training, as they are tested too")

    def stands_for(self, cohorts: Iterable[str]) -> list[str]:
        return sorted(self.cohorts[name].stands_for or "" for name in cohorts)

    def verdict(self, row: Row, only: Sequence[str] | None = None) -> Verdict:
        """For a row of the summary. `only` names the settings that matter, for a figure that needs no training."""
        model, setup = self.models[row["model"]], self.setups[row["setup"]]
        cohorts = dict.fromkeys([*setup.train, row["cohort"], *filter(None, [model.pretrain])])
        data = [difference for name in cohorts for difference in self._data[name]]
        if model.is_control or not model.network:
            return Verdict(data, ["a control, not in the paper"], mixed_precision=False)
        changed = [words for key, words in sorted(model.changed.items()) if only is None or key in only]
        changed += filter(None, [model.pretraining_difference, setup.split_difference])
        return Verdict(data, changed, model.network.network.precision == "mixed" and not only)

    def notes(self, verdicts: Iterable[Verdict]) -> list[str]:
        """What a table must say of itself, as it may be read alone."""
        notes = [SYNTHETIC_NOTE] if any(cohort.is_synthetic for cohort in self.cohorts.values()) else []
        if not all(verdict.reproduces for verdict in verdicts):
            notes.append(
                "Not a reproduction of the paper's table: data or settings differ. The comparison table says how."
            )
        return notes


def _data_differences(cohort: CohortEntry, measurements: Mapping[str, str]) -> list[str]:
    """The papers give no checksums, so a cohort counts as theirs if it fits all that they say of it."""
    if cohort.is_synthetic or not cohort.stands_for:
        return [f"{cohort.name} is {'synthetic' if cohort.is_synthetic else 'not in the paper'}"]
    cases = [Measurements.read(path) for key, path in measurements.items() if key.startswith(f"{cohort.name}/")]
    found = {
        "cases": [len(cases)],
        "slices with gland": [sum(case.gland_slices for case in cases)],
        "image side": [side for case in cases for side in case.size[:2]],
        "slice count": [case.size[2] for case in cases],
    }
    misfits = []
    for span in cohort.expected:
        low, high = min(found[span.measure]), max(found[span.measure])
        if low < span.low or high > span.high:
            misfits.append(f"{span.measure} {_span(low, high)} (not {_span(span.low, span.high)})")
    return [f"cohort {cohort.name} is not the paper's {cohort.stands_for}: {', '.join(misfits)}"] if misfits else []


def _span(low: int, high: int) -> str:
    return str(low) if low == high else f"{low}-{high}"
