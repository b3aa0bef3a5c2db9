"""Which model is best, by how much, and how sure that is."""

from dataclasses import dataclass
from math import isnan

from prostaflow.imaging.tasks import region_title
from prostaflow.scoring.columns import Row
from prostaflow.scoring.evidence import OVERALL, Evidence

_SIGNIFICANT = 0.05


@dataclass(frozen=True)
class Answer:
    setup: str
    model: str
    headline: str
    details: list[str]


def answers(evidence: Evidence) -> list[Answer]:
    overall = [row for row in evidence.intervals if row["cohort"] == OVERALL]
    return [
        _answer(max((row for row in overall if row["setup"] == setup), key=lambda row: row["mean"]), evidence)
        for setup in dict.fromkeys(row["setup"] for row in overall)
    ]


def interval(row: Row) -> str:
    return "n/a" if isnan(row["low"]) else f"{row['low']:z.1f} to {row['high']:z.1f}"


def p_value(p: float) -> str:
    return "n/a" if isnan(p) else "< 0.001" if p < 0.001 else f"{p:.3f}"


def _answer(best: Row, evidence: Evidence) -> Answer:
    setup, model = best["setup"], best["model"]
    patients = "1 patient" if best["n"] == 1 else f"{best['n']} patients"
    own = (row for row in evidence.intervals if row["setup"] == setup and row["cohort"] != OVERALL)
    *regions, last = dict.fromkeys(region_title(row["region"]) for row in own)
    measure = f"DSC, averaged over {', '.join(regions)} and {last}," if regions else "DSC"
    details = [f"Its mean {measure} is {best['mean']:.1f}%{_within(best)} in {patients}."]
    rivals = [
        row for row in evidence.comparisons if (row["setup"], row["cohort"], row["model"]) == (setup, OVERALL, model)
    ]
    if not rivals:
        return Answer(setup, model, f"{model} is the only model", details)
    second, p = rivals[0], p_value(rivals[0]["p_holm"])
    details.append(
        f"It leads {second['against']} by {second['difference']:.1f} points{_within(second)}, and is better in "
        f"{second['better_in']} of {patients} (corrected p {p if '<' in p else f'= {p}'})."
    )
    close = [row["against"] for row in rivals if row["p_holm"] >= _SIGNIFICANT or row["better_in"] <= row["worse_in"]]
    if not close:
        return Answer(setup, model, f"{model} is best", [*details, "Its lead over every other model is significant."])
    details.append(f"These patients cannot show that it is better than {', '.join(close)}.")
    return Answer(setup, model, f"{model} has the highest mean, but no model is clearly best", details)


def _within(row: Row) -> str:
    return "" if isnan(row["low"]) else f" (95% interval {interval(row)})"
