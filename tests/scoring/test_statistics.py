from itertools import product
from math import comb, exp, isnan, nan

import numpy as np
import pytest
from scipy import stats

from prostaflow.report.answer import answers, is_clear
from prostaflow.report.design import MethodEntry
from prostaflow.scoring import statistics
from prostaflow.scoring.columns import HEADLINE_METRICS
from prostaflow.scoring.evidence import OVERALL, weigh
from prostaflow.scoring.statistics import Scores, friedman, holm, mean_interval, paired_test, paired_tests


def test_wilcoxon_on_darwins_plant_heights():
    # Fisher's fifteen differences. The negative ones have the ranks 10 and 14, and 676 of 2^15 signings sum to less.
    differences = np.array([6, 8, 14, 16, 23, 24, 28, 29, 41, -48, 49, 56, 60, -67, 75.0])
    (row,) = paired_tests({"selfed": Scores(np.zeros(15)), "crossed": Scores(differences)})
    assert (row["model"], row["better_in"], row["worse_in"]) == ("crossed", 13, 2)
    assert (row["difference"], row["p"]) == pytest.approx((314 / 15, 2 * 676 / 2**15))


def test_holm_on_a_worked_example():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert holm([0.6, 0.7]) == [1, 1]


def test_friedman_on_a_worked_example():
    # Rank sums 5, 7 and 12 over four patients: 12 / (4 * 3 * 4) * (25 + 49 + 144) - 3 * 4 * 4 = 6.5.
    rows = friedman({"a": np.array([9, 9, 9, 5]), "b": np.array([5, 6, 7, 8]), "c": np.array([1, 2, 3, 4])})
    assert [row["mean_rank"] for row in rows] == [1.25, 1.75, 3]
    # Friedman's own table gives 0.042 for that; the chi-squared approximation gives 0.039.
    assert (rows[0]["friedman"], rows[0]["p"]) == pytest.approx((6.5, 54 / 6**4))


@pytest.mark.parametrize("patients", [20, 80])
def test_friedman_with_many_patients_is_near_its_chi_squared_approximation(patients):
    table = np.random.default_rng(1).normal(size=(3, patients)) + np.array([[0.4], [0], [0]])
    rank_sums = (table.argsort(axis=0).argsort(axis=0) + 1).sum(axis=1)
    statistic = (rank_sums**2).sum() / patients - 12 * patients
    row = friedman(dict(zip("abc", table, strict=True)))[0]
    assert (row["friedman"], row["p"]) == pytest.approx((statistic, exp(-statistic / 2)), abs=0.03)


def wilcoxon_p(differences):
    return paired_tests({"a": Scores(np.array(differences, float)), "b": Scores(np.zeros(len(differences)))})[0]["p"]


def test_five_patients_better_and_three_equal_is_not_significant():
    assert wilcoxon_p([1, 2, 3, 4, 5, 0, 0, 0]) == wilcoxon_p([1] * 5 + [0] * 30) == 0.0625


@pytest.mark.parametrize("seed", range(8))
def test_wilcoxon_with_ties_and_zeros_equals_a_count_of_all_signings(seed):
    differences = np.random.default_rng(seed).integers(-2, 4, 16)
    sizes = np.abs(differences[differences != 0])
    ranks = np.array([(sizes < size).sum() + ((sizes == size).sum() + 1) / 2 for size in sizes])
    sums = np.array(list(product((-1, 1), repeat=len(ranks)))) @ ranks
    assert wilcoxon_p(differences) == pytest.approx(
        np.mean(np.abs(sums) >= abs(np.sign(differences[differences != 0]) @ ranks))
    )


def test_equal_differences_of_many_patients_give_the_sign_tests_p():
    assert wilcoxon_p([1] * 70 + [-1] * 50) == pytest.approx(2 * sum(comb(120, k) for k in range(51)) / 2**120)
    assert wilcoxon_p([1] * 170 + [-1] * 130) == pytest.approx(
        2 * sum(comb(300, k) for k in range(131)) / 2**300, abs=0.005
    )


def test_the_interval_of_six_patients_holds_the_true_mean_about_95_times_in_100():
    samples = 100 * np.random.default_rng(0).beta(12, 2, (400, 6))
    intervals = np.array([mean_interval(values, 0, 100) for values in samples])
    assert 0.92 < np.mean((intervals[:, 0] <= 1200 / 14) & (intervals[:, 1] >= 1200 / 14)) < 0.98
    assert intervals.max() == 100


def test_the_bootstrap_agrees_with_the_normal_interval_on_many_normal_values():
    values = np.random.default_rng(0).normal(80, 10, 400)
    assert mean_interval(values) == pytest.approx(values.mean() + np.array([-1.96, 1.96]) * values.std() / 20, abs=0.05)


def test_too_few_or_equal_values_claim_nothing():
    assert isnan(mean_interval(np.arange(4.0))[0])
    same = dict.fromkeys("abc", np.arange(5.0))
    assert {
        (row["p_holm"], row["low"], row["high"]) for row in paired_tests(dict.fromkeys(same, Scores(same["a"])))
    } == {(1, 0, 0)}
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


def test_a_cohort_that_every_fold_tests_counts_each_patient_once():
    once, often = (weigh(scored(5, folds)) for folds in (1, 4))
    assert {(row["n"], row["p"]) for row in often.comparisons} == {(5, 2 / 2**5)}
    assert [row["low"] for row in often.intervals] == pytest.approx([row["low"] for row in once.intervals])


def test_a_patient_in_two_cohorts_counts_once_overall():
    evidence = weigh(scored(4) + scored(4, cohort="y"))
    assert [row["n"] for row in evidence.comparisons if row["cohort"] == OVERALL] == [4, 4]


def entries(trains=True, outside=()):
    return [MethodEntry(name, [], None, None, trains, name in outside) for name in ("old", "new")]


def repeated(patients, offsets):
    """Each repeat of `new` is better or worse for all patients."""
    return [
        row | {"repeat": repeat, "dsc_pct": row["dsc_pct"] + offset * (row["model"] == "new")}
        for repeat, offset in enumerate(offsets)
        for row in scored(patients)
    ]


@pytest.mark.parametrize(
    ("cases", "methods", "headline"),
    [
        (scored(8), entries(), "new leads, after one training each"),
        (scored(8), entries(trains=False), "new is best"),
        (scored(5), entries(), "new has the highest mean, but no clear lead"),
        (repeated(8, [-0.1, 0, 0.1]), entries(), "new is best"),
        (repeated(8, [-2, 0, 2]), entries(), "new has the highest mean, but no clear lead"),
        (scored(8), entries(False, ["new"]), "new, from outside the study, has the highest mean"),
    ],
)
def test_the_answer_claims_a_winner_only_where_patients_and_trainings_allow(cases, methods, headline):
    (answer,) = answers(weigh(cases), methods)
    patients = len({row["patient"] for row in cases})
    assert answer.headline == headline
    assert f"in {patients} patients" in answer.verdicts[0].details[0]
    assert f"It leads old by {2 + (patients - 1) / 20:.1f} points" in answer.verdicts[0].details[1]


def test_the_patients_names_decide_no_digit():
    random = np.random.default_rng(0)
    cases = [row | {"dsc_pct": random.uniform(60, 95)} for row in repeated(12, [0, 0])]
    renamed = [row | {"patient": str(int(row["patient"][1:]) * 5 % 12)} for row in cases]
    assert repr(weigh(renamed)) == repr(weigh(cases))


def test_each_region_has_its_own_answer():
    cases = scored(8) + [row | {"region": "pz"} for row in scored(8, lead=-9)]
    (answer,) = answers(weigh(cases), entries(trains=False))
    assert answer.headline is None
    assert [(each.region, each.headline) for each in answer.verdicts] == [
        ("gland", "new is best"),
        ("PZ", "old is best"),
    ]


def test_with_one_spread_alone_the_test_of_repeats_is_students():
    means, patients = [80.0, 81.5, 83.0], np.arange(9.0)
    row = paired_test(Scores(81.5 + patients, means), Scores(78 + patients))
    assert row["p_repeats"] == pytest.approx(stats.ttest_1samp(means, 78).pvalue)
    row = paired_test(Scores(patients**1.2, [1, 1]), Scores(patients, [0, 0]))
    assert row["p_repeats"] == pytest.approx(stats.ttest_rel(patients**1.2, patients).pvalue)


@pytest.mark.parametrize(("patients", "repeats"), [(18, 2), (60, 5)])
@pytest.mark.parametrize("training_sd", [0, 0.5, 2])
def test_two_equal_models_are_called_different_in_at_most_5_studies_in_100(monkeypatch, patients, repeats, training_sd):
    """Each model suits some patients, each training has its luck, and each score its noise."""
    monkeypatch.setattr(statistics, "mean_interval", lambda *_: (nan, nan))
    random, called = np.random.default_rng(0), []
    for _ in range(500):
        shape = 2, repeats, patients
        table = (
            random.normal(0, 2, (2, 1, patients))
            + random.normal(0, training_sd, (2, repeats, 1))
            + random.normal(0, 1, shape)
        )
        (row,) = paired_tests(
            {name: Scores(each.mean(axis=0), each.mean(axis=1)) for name, each in zip("ab", table, strict=True)}
        )
        called.append(is_clear(row))
    assert np.mean(called) <= 0.05


def test_setups_are_compared_on_the_scans_that_both_test():
    mixed = [row | {"setup": "mixed", "dsc_pct": row["dsc_pct"] + 1 + int(row["case"][1:])} for row in scored(7)]
    (row,) = weigh(scored(9) + mixed, trained=["new"]).setup_comparisons
    assert (row["model"], row["setup"], row["against"], row["n"]) == ("new", "mixed", "s", 7)
    assert (row["difference"], row["p"]) == pytest.approx((4, stats.wilcoxon(np.arange(1, 8)).pvalue))
