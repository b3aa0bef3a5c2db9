from math import isnan, nan, sqrt

import pytest

from prostaflow.scoring.summary import summarise


def row(case, fold, dsc, patient=None, status="ok", **metrics):
    group = {"model": "m", "setup": "s", "cohort": "c", "region": "pz"}
    return group | {"case": case, "patient": patient or case, "fold": fold, "status": status, "dsc_pct": dsc} | metrics


def test_patients_and_folds_each_have_their_own_mean_and_deviation():
    (summary,) = summarise([row("a", 0, 60), row("b", 0, 80), row("c", 1, 100)])
    assert (summary["n"], summary["folds"], summary["dsc_pct_mean"], summary["dsc_pct_sd"]) == (3, 2, 80, 20)
    assert (summary["dsc_pct_fold_mean"], summary["dsc_pct_fold_sd"]) == pytest.approx((85, 30 / sqrt(2)))


def test_a_patient_counts_once_in_however_many_scans_or_folds():
    rows = [
        row(case, fold, dsc + fold, patient)
        for case, patient, dsc in [("a1", "a", 40), ("a2", "a", 60), ("b", "b", 90)]
        for fold in (0, 2)
    ]
    (summary,) = summarise(rows)
    assert (summary["n"], summary["scans"], summary["dsc_pct_mean"]) == (2, 3, 71)


def test_failures_count_in_the_mean_and_empty_references_do_not():
    (summary,) = summarise(
        [row("a", 0, 90), row("b", 0, 0, status="empty_prediction"), row("c", 0, nan, status="empty_reference")]
    )
    assert (summary["n"], summary["failures"], summary["unscored"], summary["dsc_pct_mean"]) == (2, 1, 1, 45)
    assert isnan(summary["dsc_pct_fold_sd"])


def test_volume_errors_of_opposite_sign_cancel_only_in_the_signed_column():
    (summary,) = summarise([row("a", 0, 90, ravd_pct=20, rvd_pct=20), row("b", 0, 90, ravd_pct=20, rvd_pct=-20)])
    assert (summary["ravd_pct_mean"], summary["rvd_pct_mean"]) == (20, 0)


def test_repeats_have_their_own_deviation_and_add_no_patient():
    (summary,) = summarise(
        [
            row(case, 0, dsc + shift, repeat=str(n))
            for n, shift in enumerate((-3, 0, 3))
            for case, dsc in (("a", 60), ("b", 80))
        ]
    )
    assert (summary["n"], summary["repeats"], summary["dsc_pct_mean"], summary["dsc_pct_repeat_sd"]) == (2, 3, 70, 3)
    assert summary["dsc_pct_sd"] == pytest.approx(20 / sqrt(2))
