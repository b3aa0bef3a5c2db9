"""Whether a figure was made with a paper's data and settings."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from prostaflow.report.published import DATA_SETS
from prostaflow.report.tables import SYNTHETIC_NOTE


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

    def __init__(
        self, settings: Mapping[str, Any], cases: Mapping[str, Sequence[Mapping[str, Any]]], sifted: Iterable[str] = ()
    ) -> None:
        """`sifted` names the cohorts with scans that were kept out of a training."""
        self.models, self.setups, self.cohorts = (
            {entry["name"]: entry for entry in settings[section]} for section in ("models", "setups", "cohorts")
        )
        self._data = {name: _data_differences(cohort, cases[name]) for name, cohort in self.cohorts.items()}
        for name in sifted:
            self._data[name].append(f"scans of cohort {name} were kept out of training, as they are tested too")

    def stands_for(self, cohorts: Iterable[str]) -> list[str]:
        return sorted(self.cohorts[name]["stands_for"] or "" for name in cohorts)

    def verdict(self, row: Mapping[str, Any], only: Sequence[str] | None = None) -> Verdict:
        """For a row of the summary. `only` names the settings that matter, for a figure that needs no training."""
        model, setup = self.models[row["model"]], self.setups[row["setup"]]
        cohorts = dict.fromkeys([*setup["train"], row["cohort"], *filter(None, [model.get("pretrain")])])
        data = [difference for name in cohorts for difference in self._data[name]]
        if model["is_control"]:
            return Verdict(data, ["a control, not in the paper"], mixed_precision=False)
        changed = [words for key, words in sorted(model["changed"].items()) if only is None or key in only]
        return Verdict(
            data, changed + model["differences"] + setup["differences"], model["mixed_precision"] and not only
        )

    def notes(self, verdicts: Iterable[Verdict]) -> list[str]:
        """What a table must say of itself, as it may be read alone."""
        notes = [SYNTHETIC_NOTE] if any(cohort["synthetic"] for cohort in self.cohorts.values()) else []
        if not all(verdict.reproduces for verdict in verdicts):
            notes.append(
                "Not a reproduction of the paper's table: data or settings differ. The comparison table says how."
            )
        return notes


def _data_differences(cohort: Mapping[str, Any], cases: Sequence[Mapping[str, Any]]) -> list[str]:
    """The papers give no checksums, so a cohort counts as theirs if it fits all that they say of it."""
    name = cohort["name"]
    if cohort["synthetic"] or not cohort["stands_for"]:
        return [f"{name} is {'synthetic' if cohort['synthetic'] else 'not in the paper'}"]
    found = {
        "cases": [len(cases)],
        "slices with gland": [sum(case["gland_slices"] for case in cases)],
        "image side": [side for case in cases for side in case["size"][:2]],
        "slice count": [case["size"][2] for case in cases],
    }
    misfits = [
        f"{fact} {_span(min(found[fact]), max(found[fact]))} (not {_span(low, high)})"
        for fact, (low, high) in DATA_SETS[cohort["stands_for"]].items()
        if min(found[fact]) < low or max(found[fact]) > high
    ]
    return [f"cohort {name} is not the paper's {cohort['stands_for']}: {', '.join(misfits)}"] if misfits else []


def _span(low: int, high: int) -> str:
    return str(low) if low == high else f"{low}-{high}"
