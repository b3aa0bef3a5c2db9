"""Stop a study that would test a fine-tuned model on a patient whom its first weights have learned from."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from prostaflow.engine.step import Step
from prostaflow.errors import UserError
from prostaflow.scoring.twins import with_twins

_MAX_LISTED = 10


@dataclass(frozen=True)
class Inputs:
    learned: list[str]
    """The fingerprints of the scans that it learned from."""
    fingerprints: list[str]


@dataclass(frozen=True)
class Settings:
    patients: list[int]
    """Of each of the `fingerprints`."""
    tested: dict[str, int]
    """Each tested case's place among them."""


def run(inputs: Inputs, settings: Settings, out: Path) -> None:
    from prostaflow.imaging.fingerprints import same_scans

    fingerprints = list(map(np.load, [*inputs.fingerprints, *inputs.learned]))
    # Release 0.1.0 had two views. The third is the first, unless the scan's axes are in an odd order.
    twins = same_scans(np.stack([each if len(each) > 2 else each[[0, 1, 0]] for each in fingerprints]))
    count, nobody = len(settings.patients), -1
    patient_of = with_twins(
        {f"{place}": settings.patients[place] if place < count else nobody for place in range(len(fingerprints))},
        [(f"{first}", f"{second}") for first, second in twins],
    )
    if seen := [case for case, place in settings.tested.items() if patient_of[f"{place}"] == patient_of[f"{count}"]]:
        more = f" and {len(seen) - _MAX_LISTED} more" if len(seen) > _MAX_LISTED else ""
        raise UserError(
            f"the model in `start_from` has learned from the patients of {', '.join(seen[:_MAX_LISTED])}{more}, so it "
            "cannot be tested on them. Start from another model, or list them under the cohort's `exclude`."
        )


STEP = Step("unseen", run)
