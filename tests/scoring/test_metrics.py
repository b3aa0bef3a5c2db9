from math import isnan

import numpy as np
import pytest
from medpy.metric import binary as medpy
from scipy import ndimage

from prostaflow.scoring.metrics import score_region, slice_dsc_pct
from prostaflow.scoring.promise12 import SECOND_OBSERVER, challenge_scores, total_score

SPACING_MM = np.array([3, 0.5, 0.5])


def box(*index, shape=(16, 40, 90)):
    mask = np.zeros(shape, bool)
    mask[index] = True
    return mask


def random_case(seed):
    """Two ragged masks that touch the array's edge, and a spacing."""
    random = np.random.default_rng(seed)
    shape = random.integers(3, 14, 3)
    fields = (ndimage.gaussian_filter(random.normal(size=shape), 1) for _ in range(2))
    return *(field > np.quantile(field, random.uniform(0.2, 0.9)) for field in fields), random.uniform(0.3, 4, 3)


def boundary_points(mask, spacing_mm):
    inside = set(map(tuple, np.argwhere(mask)))
    steps = [sign * axis for axis in np.eye(3, dtype=int) for sign in (-1, 1)]
    return (
        np.array([voxel for voxel in inside if any(tuple(voxel + step) not in inside for step in steps)]) * spacing_mm
    )


@pytest.mark.parametrize("seed", range(15))
def test_distances_agree_with_brute_force(seed):
    prediction, reference, spacing_mm = random_case(seed)
    pairs = np.linalg.norm(
        boundary_points(prediction, spacing_mm)[:, None] - boundary_points(reference, spacing_mm), axis=-1
    )
    there, back = pairs.min(axis=1), pairs.min(axis=0)
    scores = score_region(prediction, reference, spacing_mm)
    assert scores["hd_mm"] == pytest.approx(max(*there, *back))
    assert scores["hd95_mm"] == pytest.approx(max(np.quantile(there, 0.95), np.quantile(back, 0.95)))
    assert scores["assd_mm"] == pytest.approx((there.sum() + back.sum()) / (len(there) + len(back)))


@pytest.mark.parametrize("seed", range(15))
def test_scores_agree_with_medpy_where_its_definitions_are_the_same(seed):
    prediction, reference, spacing_mm = random_case(seed)
    scores = score_region(prediction, reference, spacing_mm)
    assert scores["dsc_pct"] == pytest.approx(100 * medpy.dc(prediction, reference))
    assert scores["hd_mm"] == pytest.approx(medpy.hd(prediction, reference, spacing_mm))
    assert scores["assd_mm"] == pytest.approx(medpy.assd(prediction, reference, spacing_mm))
    assert scores["rvd_pct"] == pytest.approx(100 * medpy.ravd(prediction, reference))
    assert scores["ravd_pct"] == abs(scores["rvd_pct"])


def test_a_stray_island_shows_in_the_distances_and_hardly_in_dsc():
    reference = box(*np.s_[3:13, 10:30, 10:30])
    scores = score_region(reference | box(*np.s_[6:10, 17:23, 70:76]), reference, SPACING_MM)
    assert [round(scores[name], 1) for name in ("dsc_pct", "hd_mm", "hd95_mm")] == [98.2, 23.0, 21.0]
    assert scores["reference_ml"] == pytest.approx(3)


def test_an_empty_prediction_is_the_worst_result():
    reference = box(0, 0, 0, shape=(1, 8, 24))
    scores = score_region(np.zeros_like(reference), reference, SPACING_MM)
    assert (scores["status"], scores["dsc_pct"], scores["ravd_pct"], scores["rvd_pct"]) == (
        "empty_prediction",
        0,
        100,
        -100,
    )
    assert scores["hd_mm"] == scores["hd95_mm"] == scores["assd_mm"] == 13


def test_an_empty_reference_is_not_scored():
    scores = score_region(box(0, 0, 0), box(slice(0)), SPACING_MM)
    assert scores["status"] == "empty_reference"
    assert isnan(scores["dsc_pct"])


def test_slice_dsc_weighs_slices_alike_and_skips_those_with_nothing():
    reference = np.array([[[1, 1, 1, 1]], [[1, 0, 0, 0]], [[0, 0, 0, 0]], [[0, 0, 0, 0]]], bool)
    prediction = np.array([[[1, 1, 1, 1]], [[1, 1, 1, 0]], [[0, 0, 0, 0]], [[1, 0, 0, 0]]], bool)
    assert slice_dsc_pct(prediction, reference) == (100 + 50 + 0) / 3


def test_the_apex_is_the_inferior_third_and_the_base_the_superior():
    reference = box(*np.s_[3:13, 10:30, 10:30])
    prediction = reference & ~box(3)
    scores = challenge_scores(prediction, reference, SPACING_MM, score_region(prediction, reference, SPACING_MM))
    assert (scores["base_dsc_pct"], scores["base_hd95_mm"]) == (100, 0)
    assert (scores["apex_dsc_pct"], scores["apex_hd95_mm"]) == (80, 3)
    assert scores["apex_ravd_pct"] == pytest.approx(100 / 3)


def test_a_gland_on_two_slices_has_no_challenge_score():
    mask = box(slice(2))
    assert isnan(challenge_scores(mask, mask, SPACING_MM, score_region(mask, mask, SPACING_MM))["promise12_score"])


@pytest.mark.parametrize(("times_observers_error", "score"), [(0, 100), (1, 85), (2, 70), (10, 0)])
def test_challenge_score_is_85_for_the_second_observer(times_observers_error, score):
    k = times_observers_error
    parts = {
        part: {"dsc_pct": 100 - k * (100 - dsc), "hd95_mm": k * hd95, "assd_mm": k * assd, "ravd_pct": k * ravd}
        for part, (dsc, hd95, assd, ravd) in SECOND_OBSERVER.items()
    }
    assert total_score(parts) == pytest.approx(score)
