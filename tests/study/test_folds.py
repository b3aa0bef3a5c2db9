from collections import Counter

import numpy as np
import pytest

from manual import example
from prostaflow.cli.folds import write_folds
from prostaflow.errors import UserError
from prostaflow.imaging.formats.nifti import read_nifti
from prostaflow.pipeline.jobs import plan_jobs
from prostaflow.pipeline.loading import load_study
from prostaflow.study.runs import RunId
from support import read_table, write_phantom_cohort, write_study, write_table

CV = {"train": "ours", "test": "ours"}


def cases(count, **columns):
    return [
        {"case": f"c{n}"} | {name: values[n % len(values)] for name, values in columns.items()} for n in range(count)
    ]


def folds(study):
    return {case.id: split.fold for split in study.splits for case in split.test}


def test_written_folds_survive_five_new_patients_who_fill_them_evenly(study_of, tmp_path):
    before = folds(study_of(cases(20, note=["=1+1", "two  spaces"]), folds=4))
    table = (tmp_path / "ours/cases.csv").read_bytes()
    write_folds(tmp_path / "study.yaml")
    rows = read_table(tmp_path / "ours/cases.folds.csv")
    assert ((tmp_path / "ours/cases.csv").read_bytes(), rows[0]["note"], rows[1]["note"]) == (
        table,
        "=1+1",
        "two  spaces",
    )
    after = folds(study_of(rows + cases(25, note=[""], fold=[""])[20:], folds=4))
    assert before.items() <= after.items()
    assert sorted(Counter(after.values()).values()) == [6, 6, 6, 7]
    write_folds(tmp_path / "study.yaml")
    assert [len(read_table(tmp_path / f"ours/cases.{name}.csv")) for name in ("folds", "folds2")] == [20, 25]


@pytest.mark.parametrize("seed", range(5))
def test_stratified_folds_share_each_value_evenly(study_of, seed):
    sites = np.random.default_rng(seed).choice(["north", "south", "west"], 23, p=[0.6, 0.25, 0.15])
    study = study_of(cases(23, site=sites), folds=4, seed=seed, stratify=["Site"])
    counts = [
        [sum(case.row.cells["site"] == site for case in split.test) for split in study.splits] for site in set(sites)
    ]
    assert np.ptp(counts, axis=1).max() <= 1
    assert np.ptp(np.sum(counts, axis=0)) <= 1


def test_folds_balanced_on_volume_each_have_one_of_every_two_neighbours_in_size(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_phantom_cohort(tmp_path / "ours", [f"c{n}" for n in range(8)])
    write_table(tmp_path / "ours/cases.csv", [row | {"site": "x"} for row in read_table(tmp_path / "ours/cases.csv")])
    fold_of = folds(load_study(write_study(tmp_path, **example("evidence.md", "stratify"))))
    by_size = sorted(range(8), key=lambda n: np.count_nonzero(read_nifti(tmp_path / f"ours/{n}_mask.nii.gz").voxels))
    assert np.reshape([fold_of[f"c{n}"] for n in by_size], (4, 2)).sum(axis=1).tolist() == [1] * 4
    assert not (tmp_path / "results").exists()


def test_fractions_are_nested_and_validation_patients_neither_train_nor_test(study_of):
    setups = {f"f{n}": CV | {"train_fraction": n / 4, "validation": 0.2} for n in (1, 2, 4)}
    study = study_of(cases(40, patient=[f"p{n}" for n in range(20)]), setups=setups)
    for fold in range(2):
        splits = [split for split in study.splits if split.fold == fold]
        quarter, half, whole = ({case.patient for case in split.train} for split in splits)
        (validation,) = {frozenset(case.patient for case in split.validation) for split in splits}
        assert quarter < half < whole
        assert list(map(len, (quarter, half, whole, validation))) == [2, 4, 8, 2]
        assert len(whole | validation | {case.patient for case in splits[0].test}) == 20


def test_more_repeats_leave_the_first_ones_jobs_as_they_are_and_differ_in_their_seed_alone(study_of):
    models = {"m": {"recipe": "compact"}, "control": {"recipe": "whole-gland"}}
    once, thrice = ({job.name: job for job in plan_jobs(study_of(models=models, repeats=n))} for n in (1, 3))
    assert [name for name in once if once[name] != thrice[name]] == ["aggregate"]
    assert {RunId.of_job(name).model_name for name in thrice.keys() - once.keys()} == {"m@repeat1", "m@repeat2"}
    units = [job.units[0] for name, job in thrice.items() if name.startswith("train/")]
    assert len({np.random.SeedSequence(unit.settings["seed"]).generate_state(1)[0] for unit in units}) == 6
    assert units[0].inputs == units[2].inputs
    assert RunId.of_job("train/m@repeat2@gland/cv/fold1") == RunId("m", "cv", 1, "gland", 2)


def test_a_sweep_is_a_model_for_each_combination(study_of):
    vary = {"width": [8, 16], "zones_stage.epochs": [1, 2]}
    study = study_of(task="cascade", models={"s": {"recipe": "compact", "depth": 3, "vary": vary}})
    found = {
        name: [(each.network.width, each.training.epochs) for each in method.networks]
        for name, method in study.methods.items()
    }
    assert found == {f"s.width-{w}.zones_stage.epochs-{e}": [(w, 40), (w, e)] for w in (8, 16) for e in (1, 2)}
    assert "chosen on test cases" in study.caveats[0]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"subgroups": ["sight"]}, "subgroups: no case has a value in a column `sight`"),
        ({"subgroups": ["coil"]}, "holds both 'ERC' and 'erc.'"),
        ({"stratify": ["coil"], "patients_per_fold": 3}, "nothing to balance"),
        ({"models": {"m": {"recipe": "compact", "vary": {"width": 8}}}}, "lists of values"),
        ({"models": {"m": {"recipe": "compact", "vary": {"width": [8, 8]}}}}, "List each value once"),
        ({"models": {"m": {"recipe": "compact", "vary": {"widht": [8]}}}}, "Did you mean `width`"),
        (
            {"models": {"m": {"recipe": "compact", "vary": {key: list(range(50)) for key in "abcdefghij"}}}},
            "past the limit",
        ),
    ],
)
def test_faults_are_named(study_of, keys, message):
    with pytest.raises(UserError, match=message):
        study_of(cases(6, coil=["ERC", "erc.", "none"]), **keys)
