"""One run's predictions against the references."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from prostaflow.engine.step import Step
from prostaflow.engine.tickets import Job
from prostaflow.imaging.tasks import WHOLE_GLAND, Region
from prostaflow.report.csv_files import write_csv
from prostaflow.scoring.columns import TOLERANCE
from prostaflow.study.runs import RunId

if TYPE_CHECKING:
    from prostaflow.study.study import Study


@dataclass(frozen=True)
class Inputs:
    patients: str
    prediction: list[str]
    reference: list[str]


@dataclass(frozen=True)
class Settings:
    run: RunId
    cases: list[str]
    """Each as `cohort/case`."""
    regions: dict[str, tuple[Region, ...]]
    """By cohort, as one may have no zones."""
    tolerance_mm: float


def run(inputs: Inputs, settings: Settings, out: Path) -> None:
    from prostaflow.imaging.formats.nifti import read_nifti
    from prostaflow.scoring.metrics import score_region, slice_dsc_pct
    from prostaflow.scoring.promise12 import challenge_scores

    rows, patient_of = [], json.loads(Path(inputs.patients).read_bytes())
    of_run = {
        "model": settings.run.model,
        "setup": settings.run.setup,
        "fold": settings.run.fold,
        "repeat": settings.run.repeat,
    }
    for key, predicted_path, reference_path in zip(settings.cases, inputs.prediction, inputs.reference, strict=True):
        cohort, case = key.split("/", 1)
        reference = read_nifti(Path(reference_path)).in_lps_order()
        prediction = read_nifti(Path(predicted_path)).on_grid_of(reference)
        gland_slices = reference.voxels.any(axis=(1, 2))
        for region in settings.regions[cohort]:
            predicted, true = region.within(prediction.voxels), region.within(reference.voxels)
            scores = score_region(predicted, true, reference.spacing_mm, settings.tolerance_mm)
            scores[TOLERANCE] = float(settings.tolerance_mm)
            scores["slice_dsc_pct"] = slice_dsc_pct(predicted[gland_slices], true[gland_slices])
            if region == WHOLE_GLAND:
                scores |= challenge_scores(predicted, true, reference.spacing_mm, scores)
            rows.append(
                of_run | {"cohort": cohort, "case": case, "patient": patient_of[key], "region": region.name} | scores
            )
    write_csv(out / "scores.csv", rows, decimals=4)


STEP = Step("score", run)


def job(study: "Study", run: RunId) -> Job:
    cases, paths = study.split_of(run).test, study.paths
    cohorts = [study.cohorts[name] for name in {case.cohort for case in cases}]
    regions = {
        each.name: tuple(filter(study.methods[run.model].finds, study.scored_task(each.name).regions))
        for each in cohorts
    }
    inputs = Inputs(
        paths.patients, [paths.prediction(run, case.cohort, case.id) for case in cases], list(map(study.mask, cases))
    )
    settings = Settings(
        run, [case.key for case in cases], dict(sorted(regions.items())), study.settings.surface_tolerance_mm
    )
    return Job(
        run.job("score"),
        [run.job("postprocess")],
        [STEP.unit(inputs, settings, {"scores.csv": paths.scores(run)}, run.name)],
    )
