from pathlib import Path

import numpy as np
import pytest

from prostaflow.pipeline.jobs import plan_jobs

OURS = {"cases": "ours/cases.csv", "labels": {"pz": 1, "cg": 2}}
SITES = {site: OURS | {"where": {"site": site}} for site in "ab"}


def ids(cases):
    return [case.id for case in cases]


def folds(study):
    return [ids(split.test) for split in study.splits]


@pytest.mark.parametrize("seed", range(10))
def test_no_patient_is_on_both_sides_and_each_case_is_tested_in_one_fold(study_of, seed):
    random = np.random.default_rng(seed)
    rows = [{"case": f"c{n}", "patient": f"p{random.integers(40)}", "site": "ab"[n % 2]} for n in range(40)]
    setups = {"single": {"train": ["a"], "test": ["a", "b"]}, "mixed": {"train": ["a", "b"], "test": ["a", "b"]}}
    study = study_of(rows, seed=seed, folds=3, cohorts=SITES, setups=setups)
    single, mixed = study.splits[:3], study.splits[3:]
    for split in study.splits:
        assert not {case.patient for case in split.train} & {case.patient for case in split.test}
    assert sorted(case.id for split in mixed for case in split.test) == sorted(row["case"] for row in rows)
    for one, both in zip(single, mixed, strict=True):
        assert [case for case in one.test if case.cohort == "b"] == study.cohorts["b"].cases
        assert [case for case in one.test if case.cohort == "a"] == [case for case in both.test if case.cohort == "a"]
        assert len(both.train) + len(both.test) == 40


def test_folds_are_even_and_follow_the_seed_but_no_name(study_of):
    rows = [{"case": f"c{number}"} for number in range(11)]
    first = folds(study_of(rows, folds=4))
    assert sorted(map(len, first)) == [2, 3, 3, 3]
    renamed = {"name": "t", "cohorts": {"x": OURS}, "setups": {"y": {"train": "x", "test": "x"}}}
    assert folds(study_of(rows, folds=4, **renamed)) == first
    assert folds(study_of(rows, folds=4, seed=1)) != first


def test_the_fold_column_decides(study_of):
    assert folds(study_of([{"case": case, "fold": fold} for case, fold in zip("abc", "101", strict=True)])) == [
        ["b"],
        ["a", "c"],
    ]


def test_the_papers_partition_takes_patients_in_numeric_order(study_of):
    study = study_of([{"case": str(number)} for number in range(21, 0, -1)], folds=4, patients_per_fold=5)
    assert [list(map(int, fold)) for fold in folds(study)] == [
        list(range(a, b)) for a, b in [(1, 6), (6, 11), (11, 16), (16, 22)]
    ]


def test_holding_out_a_case_holds_out_its_patient(study_of):
    rows = [{"case": case, "patient": case[0]} for case in ("a1", "a2", "b1", "c1")]
    (split,) = study_of(rows, setups={"h": {"train": "ours", "test": "ours", "holdout": ["a1"]}}).splits
    assert (split.fold, ids(split.train), ids(split.test)) == (0, ["b1", "c1"], ["a1", "a2"])


def test_a_patient_typed_in_two_ways_is_one_patient(study_of):
    names = {"a": "J Müller", "b": "other", "c": "J\xa0Mu\u0308ller"}
    assert ["a", "c"] in folds(study_of([{"case": case, "patient": name} for case, name in names.items()]))


def test_one_image_file_under_two_ids_is_one_patient(study_of):
    rows = [{"case": "a", "image": "0.nii"}, {"case": "b"}, {"case": "c", "image": "./0.nii"}]
    assert ["a", "c"] in folds(study_of(rows))


def test_pretraining_leaves_out_every_tested_patient(study_of):
    rows = [{"case": case, "patient": case[0], "site": case[1]} for case in ("1a", "2a", "2b", "3b")]
    models = {"m": {"recipe": "rundo-unet", "pretrain": "b"}}
    study = study_of(rows, cohorts=SITES, setups={"cv": {"train": "a", "test": "a"}}, models=models)
    assert ids(study.pretraining["m"]) == ["3b"]


@pytest.mark.parametrize("task", ["gland", "zones"])
def test_training_reads_no_test_case_and_prediction_reads_no_reference(study_of, task):
    study = study_of(task=task)
    jobs = {job.name: [path for unit in job.units for path in unit.inputs.values()] for job in plan_jobs(study)}
    for split in study.splits:
        run = f"m/cv/fold{split.fold}"
        (fitted,) = {path for path in jobs[f"train/{run}"] if "/fitted/" in path}
        for paths in (set(jobs[f"train/{run}"]) - {fitted}, jobs[f"fit/{Path(fitted).stem}"]):
            assert {path.split("/")[-2] for path in paths} == set(ids(split.train))
        assert not [
            path for path in jobs[f"infer/{run}"] + jobs[f"postprocess/{run}"] if "mask" in path or "target" in path
        ]


def test_each_site_is_left_out_in_turn_with_its_patients_and_a_final_model_trains_on_all(study_of):
    rows = [{"case": case, "patient": case[0], "site": case[1]} for case in ("1a", "2a", "2b", "3b")]
    setups = {
        "sites": {"train": ["a", "b"], "test": ["a", "b"], "split": "leave_one_out"},
        "final": {"train": ["a", "b"], "split": "none"},
    }
    assert [(ids(split.train), ids(split.test)) for split in study_of(rows, cohorts=SITES, setups=setups).splits] == [
        (["3b"], ["1a", "2a"]),
        (["1a"], ["2b", "3b"]),
        (["1a", "2a", "2b", "3b"], []),
    ]
