"""For each region: which model is best, by how much, and how sure that is."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import isnan, nan

from prostaflow.imaging.tasks import region_title
from prostaflow.report.design import MethodEntry
from prostaflow.scoring.columns import Row
from prostaflow.scoring.evidence import OVERALL, Evidence
from prostaflow.scoring.summary import grouped

_SIGNIFICANT = 0.05


@dataclass(frozen=True)
class Verdict:
    region: str
    headline: str
    details: list[str]


@dataclass(frozen=True)
class Answer:
    setup: str
    model: str
    """The one with the highest mean over all regions."""
    verdicts: list[Verdict]

    @property
    def headline(self) -> str | None:
        """None where the regions have different ones."""
        first, *others = dict.fromkeys(verdict.headline for verdict in self.verdicts)
        return None if others else first


def answers(evidence: Evidence, methods: Sequence[MethodEntry]) -> list[Answer]:
    found, by_name = [], {method.name: method for method in methods}
    for (setup,), rows in grouped(evidence.pooled_dsc(), "setup").items():
        by_region = grouped(rows, "region")
        top = max(by_region.pop((OVERALL,)), key=lambda row: row["mean"])
        found.append(Answer(setup, top["model"], [_verdict(own, evidence, by_name) for own in by_region.values()]))
    return found


def interval(row: Row) -> str:
    return "n/a" if isnan(row["low"]) else f"{row['low']:z.1f} to {row['high']:z.1f}"


def p_value(p: float) -> str:
    return "n/a" if isnan(p) else "< 0.001" if p < 0.001 else f"{p:.3f}"


def is_clear(comparison: Row) -> bool:
    """Whether a lead stands against the patients' spread and, where that is known, the trainings'."""
    is_ahead = comparison["p_holm"] < _SIGNIFICANT and comparison["better_in"] > comparison["worse_in"]
    return bool(is_ahead and ("p_repeats" not in comparison or comparison.get("p_repeats_holm", nan) < _SIGNIFICANT))


def _verdict(means: Sequence[Row], evidence: Evidence, methods: dict[str, MethodEntry]) -> Verdict:
    top = max(means, key=lambda row: row["mean"])
    model, region = top["model"], region_title(top["region"])
    patients = "1 patient" if top["n"] == 1 else f"{top['n']} patients"
    details = [f"The mean DSC of {model} is {top['mean']:.1f}%{_within(top)} in {patients}."]
    group = ("setup", "cohort", "region", "model")
    rivals = grouped(evidence.comparisons, *group).get(tuple(top[name] for name in group))
    if not rivals:
        return Verdict(region, f"{model} is the only model", details)
    second = rivals[0]
    tests = f"corrected p {_equals(second['p_holm'])}"
    if "p_repeats_holm" in second:
        tests += f"; with the trainings' spread, p {_equals(second['p_repeats_holm'])}"
    details.append(
        f"It leads {second['against']} by {second['difference']:.1f} points{_within(second)}, and is better in "
        f"{second['better_in']} of {patients} ({tests})."
    )
    if close := [row["against"] for row in rivals if not is_clear(row)]:
        details.append(f"This study cannot show that it is better than {' or '.join(close)}.")
    if methods[model].is_outside:
        if own := [row for row in means if not methods[row["model"]].is_outside]:
            ours = max(own, key=lambda row: row["mean"])
            details.append(f"Of the study's own models, {ours['model']} has the highest mean, {ours['mean']:.1f}%.")
        return Verdict(region, f"{model}, from outside the study, has the highest mean", details)
    if close:
        return Verdict(region, f"{model} has the highest mean, but no clear lead", details)
    if any("p_repeats" not in row and (methods[model].trains or methods[row["against"]].trains) for row in rivals):
        details.append("Another training might not lead. Give the study three repeats to find out.")
        return Verdict(region, f"{model} leads, after one training each", details)
    return Verdict(region, f"{model} is best", [*details, "Its lead over every other model is significant."])


def _equals(p: float) -> str:
    return p_value(p) if p < 0.001 else f"= {p_value(p)}"


def _within(row: Row) -> str:
    return "" if isnan(row["low"]) else f" (95% interval {interval(row)})"
