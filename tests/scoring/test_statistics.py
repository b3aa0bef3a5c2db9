from math import exp, isnan

import numpy as np
import pytest

from prostaflow.report.answer import answers
from prostaflow.scoring.columns import HEADLINE_METRICS
from prostaflow.scoring.evidence import OVERALL, weigh
from prostaflow.scoring.statistics import friedman, holm, mean_interval, paired_tests


def test_wilcoxon_on_darwins_plant_heights():
    # Fisher's fifteen differences. The negative ones have the ranks 10 and 14, and 676 of 2^15 signings sum to less.
    differences = np.array([6, 8, 14, 16, 23, 24, 28, 29, 41, -48, 49, 56, 60, -67, 75.0])
    (row,) = paired_tests({"selfed": np.zeros(15), "crossed": differences})
    assert (row["model"], row["better_in"], row["worse_in"]) == ("crossed", 13, 2)
    assert (row["difference"], row["p"]) == pytest.approx((314 / 15, 2 * 676 / 2**15))


def test_holm_on_a_worked_example():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert holm([0.6, 0.7]) == [1, 1]


def test_friedman_on_a_worked_example():
    # Rank sums 5, 7 and 12 over four patients: 12 / (4 * 3 * 4) * (25 + 49 + 144) - 3 * 4 * 4 = 6.5.
    rows = friedman({"a": np.array([9, 9, 9, 5]), "b": np.array([5, 6, 7, 8]), "c": np.array([1, 2, 3, 4])})
    assert [row["mean_rank"] for row in rows] == [1.25, 1.75, 3]
    assert (rows[0]["friedman"], rows[0]["p"]) == pytest.approx((6.5, exp(-6.5 / 2)))


def test_the_bootstrap_agrees_with_the_normal_interval_on_many_normal_values():
    values = np.random.default_rng(0).normal(80, 10, 400)
    assert mean_interval(values) == pytest.approx(values.mean() + np.array([-1.96, 1.96]) * values.std() / 20, abs=0.05)


def test_too_few_or_equal_values_claim_nothing():
    assert isnan(mean_interval(np.arange(4.0))[0])
    same = dict.fromkeys("abc", np.arange(5.0))
    assert {(row["p_holm"], row["low"], row["high"]) for row in paired_tests(same)} == {(1, 0, 0)}
    assert isnan(friedman(same)[0]["p"])


def scored(patients, folds=1, lead=2.0, cohort="x"):
    return [
        {"model": model, "setup": "s", "fold": fold, "cohort": cohort, "case": f"c{n}", "patient": f"p{n}"}
        | {"region": "gland", "status": "ok"}
        | dict.fromkeys(HEADLINE_METRICS, 70 + n + (lead + n / 10) * (model == "new"))
        for model in ("old", "new")
        for fold in range(folds)
        for n in range(patients)
    ]


def numbers(patients, cohorts="x"):
    return {f"{cohort}/c{n}": n for cohort in cohorts for n in range(patients)}


def test_a_cohort_that_every_fold_tests_counts_each_patient_once():
    once, often = (weigh(scored(5, folds), numbers(5)) for folds in (1, 4))
    assert {(row["n"], row["p"]) for row in often.comparisons} == {(5, 2 / 2**5)}
    assert [row["low"] for row in often.intervals] == pytest.approx([row["low"] for row in once.intervals])


def test_a_patient_in_two_cohorts_counts_once_overall():
    evidence = weigh(scored(4) + scored(4, cohort="y"), numbers(4, "xy"))
    assert [row["n"] for row in evidence.comparisons if row["cohort"] == OVERALL] == [4]


@pytest.mark.parametrize(
    ("patients", "headline"), [(8, "new is best"), (5, "new has the highest mean, but no model is clearly best")]
)
def test_the_answer_claims_a_winner_only_where_the_test_allows(patients, headline):
    (answer,) = answers(weigh(scored(patients), numbers(patients)))
    assert answer.headline == headline
    assert f"It leads old by {2 + (patients - 1) / 20:.1f} points" in answer.details[1]
