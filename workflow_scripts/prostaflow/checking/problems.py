"""Judging each case's mask by what it measures."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from prostaflow.imaging.volume import implausible_extent

STOP, LOOK = "stop", "look"
COLUMNS = ("severity", "cohort", "case", "problem")
# In 64 real masks this gain is below zero.
_LIKELY_REVERSED = 0.025
_CLEARLY_MM = 1.0
_OR_EXCLUDE = "or list the case under the cohort's `exclude`"


@dataclass(frozen=True)
class ZoneLayout:
    """Both are positive where PZ lies behind CG, and further from the gland's axis."""

    pz_behind_mm: float = 0
    pz_around_mm: float = 0

    @property
    def is_swapped(self) -> bool:
        cues = self.pz_behind_mm, self.pz_around_mm
        return bool(max(cues) < _CLEARLY_MM and min(cues) < -_CLEARLY_MM)


@dataclass(frozen=True, kw_only=True)
class Measurements(ZoneLayout):
    """A converted case's case.json."""

    size: list[int]
    """Columns, rows and slices; likewise `spacing_mm`."""
    spacing_mm: list[float]
    gland_slices: int
    gland_width_mm: float
    volumes_ml: dict[str, float]
    islands: int
    islands_ml: float
    gain_if_reversed: float

    @classmethod
    def read(cls, path: str) -> Self:
        return cls(**json.loads(Path(path).read_bytes()))


def problem(severity: str, cohort: str, case: str, text: str) -> dict[str, str]:
    return dict(zip(COLUMNS, (severity, cohort, case, text), strict=True))


def describe(row: Mapping[str, str]) -> str:
    subject = f"case {row['case']!r} of cohort {row['cohort']}" if row["case"] else f"cohort {row['cohort']}"
    return f"{subject}: {row['problem']}"


def cohort_problems(
    cohort: str, cases: Mapping[str, Measurements], slice_order_is_stated: bool = False, own_regions: Sequence[str] = ()
) -> Iterator[dict[str, str]]:
    """What most of a cohort's cases share is one problem, with one remedy."""
    for region in own_regions:
        if not (having := sum(bool(measured.volumes_ml[region]) for measured in cases.values())):
            yield problem(STOP, cohort, "", f"no case has the region `{region}`. Check the cohort's `labels`.")
        elif having < len(cases):
            yield problem(LOOK, cohort, "", f"{len(cases) - having} of {len(cases)} cases have no `{region}`.")
    swapped = [case for case, measured in cases.items() if measured.is_swapped]
    if _is_most(swapped, cases):
        text = (
            f"PZ and CG seem to be swapped: in {len(swapped)} of {len(cases)} cases the PZ lies in front of the CG and "
            "within it. Swap them in the cohort's `labels`, or in the table's `pz` and `cg` columns."
        )
        yield problem(STOP, cohort, "", text)
        swapped = []
    backwards = [case for case, measured in cases.items() if measured.gain_if_reversed >= _LIKELY_REVERSED]
    if _is_most(backwards, cases):
        text = (
            f"the masks are likely reversed along the slices: {len(backwards)} of {len(cases)} fit their scans better "
            "that way. Look at the contact sheet, and set the cohort's `reverse_masks` to true or false."
        )
        yield problem(LOOK if slice_order_is_stated else STOP, cohort, "", text)
        backwards = []
    for case, measured in cases.items():
        if size_problem := implausible_extent(np.multiply(measured.size, measured.spacing_mm)[::-1]):
            yield problem(STOP, cohort, case, size_problem)
        if measured.volumes_ml.get("cg") == 0 and not own_regions:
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
        if not own_regions:
            yield from (problem(LOOK, cohort, case, text) for text in _oddities(measured))


def _is_most(some: Sequence[str], cases: Mapping[str, Measurements]) -> bool:
    return len(some) > max(1, len(cases) / 2)


def _oddities(measured: Measurements) -> Iterator[str]:
    if measured.volumes_ml.get("pz") == 0:
        yield f"the mask has no PZ. It is used as it is; correct it, {_OR_EXCLUDE}."
    if not measured.is_swapped and measured.pz_behind_mm < -_CLEARLY_MM:
        yield "the PZ lies in front of the CG. Check the zones, and the orientation in the scan's header."
    if measured.islands:
        yield (
            f"the mask has stray islands ({measured.islands}, of {measured.islands_ml:.3g} ml in all) apart from the "
            f"gland. It is used as it is; correct it, {_OR_EXCLUDE}."
        )
