import numpy as np
import pytest

from prostaflow.predicting import Segmentation
from support import volume_of

GLAND = np.pad(np.ones((2, 10, 10), np.uint8), 3)


def segmentation(labels=GLAND, folds=(), spacing_mm=(3, 0.5, 0.5)):
    return Segmentation([], None, volume_of(labels, spacing_mm), labels, False, {"gland": list(folds)})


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
        (segmentation(spacing_mm=(0.5, 0.5, 3)), ["the scan is not axial"]),
    ],
)
def test_what_makes_a_prediction_doubtful(result, doubts):
    assert result.doubts == doubts
