"""Judging the facts of each case's mask."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from prostaflow.imaging.volume import implausible_extent

STOP, LOOK = "stop", "look"
COLUMNS = ("severity", "cohort", "case", "problem")
# In 64 real masks this gain is below zero.
_LIKELY_REVERSED = 0.025
_CLEARLY_MM = 1.0
_OR_EXCLUDE = "or list the case under the cohort's `exclude`"

Facts = Mapping[str, Any]


def problem(severity: str, cohort: str, case: str, text: str) -> dict[str, str]:
    return dict(zip(COLUMNS, (severity, cohort, case, text), strict=True))


def describe(row: Mapping[str, str]) -> str:
    subject = f"case {row['case']!r} of cohort {row['cohort']}" if row["case"] else f"cohort {row['cohort']}"
    return f"{subject}: {row['problem']}"


def cohort_problems(
    cohort: str, cases: Mapping[str, Facts], slice_order_is_stated: bool = False
) -> Iterator[dict[str, str]]:
    """What most of a cohort's cases share is one problem, with one remedy."""
    swapped = [case for case, facts in cases.items() if is_swapped(facts)]
    if _is_most(swapped, cases):
        text = (
            f"PZ and CG seem to be swapped: in {len(swapped)} of {len(cases)} cases the PZ lies in front of the CG and "
            "within it. Swap them in the cohort's `labels`, or in the table's `pz` and `cg` columns."
        )
        yield problem(STOP, cohort, "", text)
        swapped = []
    backwards = [case for case, facts in cases.items() if facts["gain_if_reversed"] >= _LIKELY_REVERSED]
    if _is_most(backwards, cases):
        text = (
            f"the masks are likely reversed along the slices: {len(backwards)} of {len(cases)} fit their scans better "
            "that way. Look at the contact sheet, and set the cohort's `reverse_masks` to true or false."
        )
        yield problem(LOOK if slice_order_is_stated else STOP, cohort, "", text)
        backwards = []
    for case, facts in cases.items():
        if size_problem := implausible_extent(np.multiply(facts["size"], facts["spacing_mm"])[::-1]):
            yield problem(STOP, cohort, case, size_problem)
        if facts["volumes_ml"].get("cg") == 0:
            text = (
                "the mask has no CG, so it is a mask of the whole gland or has lost a zone. Give its zones, or put "
                f"it in a cohort of its own without zones, {_OR_EXCLUDE}."
            )
            yield problem(STOP, cohort, case, text)
        if case in swapped:
            text = f"PZ and CG seem swapped: the PZ lies in front of the CG and within it. Mend it, {_OR_EXCLUDE}."
            yield problem(STOP, cohort, case, text)
        if case in backwards:
            text = (
                "the mask is likely reversed along the slices, as it fits the scan better that way. "
                f"Look at the contact sheet; if so, correct the mask, set `reverse_masks`, {_OR_EXCLUDE}."
            )
            yield problem(LOOK, cohort, case, text)
        yield from (problem(LOOK, cohort, case, text) for text in _oddities(facts))


def is_swapped(facts: Facts) -> bool:
    cues = [facts.get(cue, 0) for cue in ("pz_behind_mm", "pz_around_mm")]
    return bool(max(cues) < _CLEARLY_MM and min(cues) < -_CLEARLY_MM)


def _is_most(some: Sequence[str], cases: Mapping[str, Facts]) -> bool:
    return len(some) > max(1, len(cases) / 2)


def _oddities(facts: Facts) -> Iterator[str]:
    if facts["volumes_ml"].get("pz") == 0:
        yield f"the mask has no PZ. It is used as it is; correct it, {_OR_EXCLUDE}."
    if not is_swapped(facts) and facts.get("pz_behind_mm", 0) < -_CLEARLY_MM:
        yield "the PZ lies in front of the CG. Check the zones, and the orientation in the scan's header."
    if facts["islands"]:
        yield (
            f"the mask has stray islands ({facts['islands']}, of {facts['islands_ml']:.3g} ml in all) apart from the "
            f"gland. It is used as it is; correct it, {_OR_EXCLUDE}."
        )
