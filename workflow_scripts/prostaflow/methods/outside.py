"""Masks that others made: a vendor's tool, another pipeline, or a second reader."""

import os
import re
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, ValidationError

from prostaflow.engine.tickets import Job
from prostaflow.errors import UserError
from prostaflow.imaging.labels import IGNORE
from prostaflow.imaging.tasks import GLAND, REGIONS, WHOLE_GLAND, Region, Task
from prostaflow.steps import outside
from prostaflow.study.case_table import column_name
from prostaflow.study.cohorts import Case
from prostaflow.study.fields import Keys, Labels, MaskGaps, MaskGrid
from prostaflow.study.method import Method
from prostaflow.study.paths import resolve_path
from prostaflow.study.runs import RunId
from prostaflow.study.study import Study
from prostaflow.study.validation import explain, suggest

_PLACEHOLDER = re.compile(r"\{([^{}]*)\}")
_MAX_LISTED = 10


class OutsideSettings(Keys):
    predictions: Annotated[str, Field(min_length=1)]
    """The path of each mask, with `{case}`, `{cohort}`, `{setup}`, `{fold}` and the case table's columns filled in. It
    is relative to the study file, but a lone column is relative to its table."""
    labels: Labels = Field(default_factory=dict)
    """As a cohort's. The gland task assumes `{gland: 1}`."""
    mask_grid: MaskGrid | None = None
    """In place of the cohort's."""
    mask_gaps: MaskGaps | None = None
    """In place of the cohort's. A model's mask may really have gaps, so they are refused only in DICOM masks."""
    reverse_masks: bool | None = None
    """It must be given where a cohort reverses its own masks."""


class OutsidePredictions(Method):
    is_outside = True

    def __init__(self, settings: OutsideSettings, folder: Path) -> None:
        self._settings, self._folder, self.recipe_name = settings, folder, "predictions"
        is_declared = bool(settings.labels.keys() - {IGNORE})
        self._labels: Labels = settings.labels if is_declared else {"gland": [1], **settings.labels}

    @classmethod
    def resolve(cls, name: str, given: Mapping[str, object], task: Task, folder: Path) -> Self | None:
        if "predictions" not in given:
            return None
        if "recipe" in given or isinstance(given["predictions"], dict):
            raise UserError(f'models.{name}: give either `recipe`, or `predictions` in quotes, as in "{{reader2}}".')
        try:
            method = cls(OutsideSettings.model_validate(given), folder)
        except ValidationError as error:
            raise explain(error, ("models", name)) from error
        if problem := _misfit(method._labels, task):
            raise UserError(f"models.{name}.{problem}")
        return method

    def finds(self, region: Region) -> bool:
        # PZ is what the CG leaves of a gland.
        is_rest = region.name == "pz" and {"gland", "cg"} <= self._labels.keys()
        return region == WHOLE_GLAND or region.name in self._labels or is_rest

    def jobs(self, study: Study, run: RunId, planned: Collection[str]) -> Iterator[Job]:
        units = []
        for case in study.split_of(run).test:
            inputs = outside.Inputs(self.path(study, run, case), case.files["image"], study.image(case))
            outputs = {"prediction.nii.gz": study.paths.prediction(run, case.cohort, case.id)}
            settings = self._step_settings(study, run.model, case)
            units.append(outside.STEP.unit(inputs, settings, outputs, f"{run.model}'s mask of {case}"))
        yield Job(run.job("postprocess"), ["split"], units)

    def files(self, study: Study, name: str) -> list[str]:
        first_with: dict[str, Case] = {}
        problems = {}
        for run, split in study.runs_of(name).items():
            for case in split.test:
                path = self.path(study, run, case)
                other = first_with.setdefault(path, case)
                if not path:
                    problems[case] = f"{case} has an empty cell for {self._settings.predictions}"
                elif not os.path.exists(path) and not path.startswith(f"{study.paths.phantoms(case.cohort)}/"):
                    problems[case] = f"{case} has no {path}"
                elif other.files["image"] != case.files["image"] or other.series != case.series:
                    problems[case] = f"{case} would have {path}, which is that of {other}"
        if problems:
            listed = "".join(f"\n  {problem}" for problem in list(problems.values())[:_MAX_LISTED])
            raise UserError(
                f"models.{name}.predictions: {len(problems)} tested cases have no mask of their own. Give each one, "
                f"empty if nothing was found, or list it under its cohort's `exclude`.{listed}"
            )
        return list(first_with)

    def describe(self, name: str) -> str:
        return f"The masks of {name} were scored as they were given."

    def caveat(self, study: Study, name: str) -> str:
        lacking = " or ".join(region.title for region in study.task.regions if not self.finds(region))
        scored = f" It has no {lacking}, and is not scored on that." if lacking else ""
        return f"The model {name} is from outside: prostaflow cannot vouch for what it was trained on or shown.{scored}"

    def path(self, study: Study, run: RunId, case: Case) -> str:
        """Empty if a cell is."""
        # These come first, so that they can be part of a column's name, as in {mask_{fold}}.
        template = self._settings.predictions.replace("{setup}", run.setup).replace("{fold}", str(run.fold))
        own = {"case": case.id, "cohort": case.cohort}
        names = list(map(column_name, _PLACEHOLDER.findall(template)))
        for name in names:
            if name not in own and name not in case.row.cells:
                raise UserError(
                    f"models.{run.model}.predictions: cohort {case.cohort} has no column `{name}`. "
                    + suggest(name, {"setup", "fold", *own, *case.row.cells})
                )
        values = {name: own.get(name) or case.row.path(name) for name in names}
        if not all(values.values()):
            return ""
        is_lone_column = _PLACEHOLDER.fullmatch(template) and names[0] not in own
        filled = _PLACEHOLDER.sub(lambda match: values[column_name(match[1])], template)
        return resolve_path(study.cohorts[case.cohort].folder if is_lone_column else self._folder, filled)

    def _step_settings(self, study: Study, name: str, case: Case) -> outside.Settings:
        own, cohorts = self._settings, study.cohorts[case.cohort].settings
        if cohorts.reverse_masks and own.reverse_masks is None:
            raise UserError(
                f"models.{name}: cohort {case.cohort} reverses its masks. Give this model `reverse_masks` too: true if "
                "its masks are stored as the references are, and else false."
            )
        task = study.scored_task(case.cohort)
        return outside.Settings(
            task=task if all(map(self.finds, task.zones)) else GLAND,
            labels=self._labels,
            series=case.series,
            mask_grid=own.mask_grid or cohorts.mask_grid,
            mask_gaps=own.mask_gaps or ("interpolate" if cohorts.mask_gaps == "interpolate" else "keep"),
            dicom_gaps=own.mask_gaps or cohorts.mask_gaps,
            reverse_masks=bool(own.reverse_masks),
            ignore_dicom_references=cohorts.ignore_dicom_references,
        )


def _misfit(labels: Collection[str], task: Task) -> str | None:
    """It may lack some of a user's own regions, and a cascade's zones."""
    known = {*task.own_regions, *REGIONS, IGNORE}
    if unknown := [name for name in labels if name not in known]:
        return f"labels.{unknown[0]}: the study has no such region. {suggest(unknown[0], known)}"
    zones = {"pz", "cg"}.intersection(labels)
    has_both_zones = "cg" in zones and ("pz" in zones or "gland" in labels)
    if task.own_regions:
        is_enough = not set(task.own_regions).isdisjoint(labels)
    else:
        is_enough = has_both_zones or ("gland" in labels and not task.is_given_gland and not (zones and task.zones))
    if is_enough:
        return None
    example = ", ".join(f"{region.name}: {region.label or 1}" for region in task.segments)
    return f"labels: say which of its numbers or names is which region, as in {{{example}}}."
