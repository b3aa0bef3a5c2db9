import numpy as np
import pandas as pd
import pingouin
import pytest
from scipy import ndimage
from surface_distance import compute_surface_dice_at_tolerance, compute_surface_distances

from prostaflow.scoring.agreement import bland_altman, intraclass_correlation
from prostaflow.scoring.metrics import score_region

# Bland and Altman, Lancet 327, 1986: peak flow by the large and the mini meter, first readings.
LARGE = [494, 395, 516, 434, 476, 557, 413, 442, 650, 433, 417, 656, 267, 478, 178, 423, 427]
MINI = [512, 430, 520, 428, 500, 600, 364, 380, 658, 445, 432, 626, 260, 477, 259, 350, 451]
# Shrout and Fleiss, Psychol Bull 86, 1979: six targets and four judges.
JUDGED = [[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]]


def test_bland_and_altmans_own_example():
    found = bland_altman([[float(large - mini)] for large, mini in zip(LARGE, MINI, strict=True)])
    assert [found[f"bias{end}_ml"] for end in ("", "_low", "_high")] == pytest.approx([-2.1, -22.0, 17.8], abs=0.06)
    assert (found["upper_limit_ml"] - found["bias_ml"]) / 1.96 == pytest.approx(38.8, abs=0.05)


def test_the_limits_of_repeated_predictions_hold_95_in_100_single_ones():
    random = np.random.default_rng(0)
    differences = random.normal(1, 2, (2000, 1)) + random.normal(0, 3, (2000, 3))
    found = bland_altman(differences.tolist())
    within = (found["lower_limit_ml"] < differences) & (differences < found["upper_limit_ml"])
    assert within.mean() == pytest.approx(0.95, abs=0.01)


def test_shrout_and_fleisss_own_example():
    assert intraclass_correlation(np.array(JUDGED, float))[0] == pytest.approx(0.29, abs=0.005)


@pytest.mark.parametrize("seed", range(3))
def test_the_icc_and_its_interval_are_pingouins(seed):
    random = np.random.default_rng(seed)
    table = random.normal(50, 15, (12, 1)) + random.normal([0, 4], 5, (12, 2))
    long = pd.DataFrame(table).reset_index().melt("index")
    theirs = pingouin.intraclass_corr(long, "index", "variable", "value").iloc[1]
    icc, *interval = intraclass_correlation(table)
    assert icc == pytest.approx(theirs["ICC"])
    assert interval == pytest.approx(theirs.iloc[-1], abs=0.006)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("seed", range(8))
def test_the_surface_dice_is_that_of_surface_distance(seed):
    random = np.random.default_rng(seed)
    spacing_mm, tolerance_mm = random.uniform(0.4, 4, 3), random.uniform(0.5, 5)
    first, second = ndimage.gaussian_filter(random.normal(size=(2, 9, 20, 24)), (0, *[seed % 4] * 3)) > 0
    expected = compute_surface_dice_at_tolerance(compute_surface_distances(first, second, spacing_mm), tolerance_mm)
    assert score_region(first, second, spacing_mm, tolerance_mm)["surface_dice_pct"] == pytest.approx(100 * expected)


def test_a_surface_at_the_tolerance_agrees_whatever_the_headers_rounding_and_an_empty_one_does_not():
    box = np.pad(np.ones((4, 10, 10), bool), 5)
    for pixel_mm in (0.5, 0.5000001):
        assert score_region(np.roll(box, 4, 2), box, np.array([3, pixel_mm, pixel_mm]), 2)["surface_dice_pct"] == 100
    assert score_region(box & False, box, np.ones(3), 2)["surface_dice_pct"] == 0
