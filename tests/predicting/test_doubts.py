import numpy as np
import pytest

from prostaflow.imaging import tasks
from prostaflow.predicting import Segmentation
from support import volume_of

GLAND = np.pad(np.ones((2, 10, 10), np.uint8), 3)
ZONES = GLAND * np.where(np.arange(16) < 10, 2, 1)[:, None].astype(np.uint8)


def segmentation(labels=GLAND, folds=(), spacing_mm=(12, 3, 3), has_zones=False):
    return Segmentation(
        [],
        None,
        volume_of(labels, spacing_mm),
        labels,
        tasks.CASCADE if has_zones else tasks.GLAND,
        {tasks.GLAND: list(folds)},
    )


def test_disagreement_is_100_minus_the_mean_dsc_between_folds():
    assert segmentation(folds=[GLAND, GLAND, np.roll(GLAND, 3, axis=2)]).disagreement_pct == {
        "gland": pytest.approx(20)
    }


@pytest.mark.parametrize(
    ("result", "doubts"),
    [
        (segmentation(folds=[GLAND, GLAND]), []),
        (segmentation(folds=[GLAND, np.roll(GLAND, 2, axis=1)]), ["the folds disagree on the gland by 20%"]),
        (segmentation(GLAND * 0), ["no gland was found"]),
        (segmentation(GLAND[3:]), ["the gland reaches the scan's edge"]),
        (segmentation(GLAND.repeat(20, axis=0), spacing_mm=(1, 3, 3)), ["the scan is not axial"]),
        (segmentation(spacing_mm=(3, 1, 1)), ["a gland of 0.6 ml is implausible"]),
        (segmentation(spacing_mm=(40, 8, 8)), ["a gland of 512.0 ml is implausible"]),
        (segmentation(spacing_mm=(12, 1, 9)), ["the mask does not have a gland's shape"]),
        (segmentation(np.tile(GLAND, 2)), ["the gland is in several pieces"]),
        (segmentation(ZONES, has_zones=True), []),
        (segmentation(GLAND, has_zones=True), ["a CG of 0.0 ml is implausible"]),
        (segmentation(GLAND * 2, has_zones=True), ["a PZ of 0.0 ml is implausible"]),
    ],
)
def test_what_makes_a_prediction_doubtful(result, doubts):
    assert result.doubts == doubts
