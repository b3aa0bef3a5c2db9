import shutil

import pytest

from prostaflow.errors import UserError
from prostaflow.methods.provenance import learned_scans
from prostaflow.pipeline.loading import load_study
from small_study import RUNS
from support import read_table, write_phantom_cohort, write_study, write_table


@pytest.fixture
def study_from(cascade, tmp_path, monkeypatch):
    """It starts from a copy of the shared cascade's final model, whose patient c1 is named P-007 here."""
    old = shutil.copytree(cascade, tmp_path / "old")
    splits = read_table(old / "results/s/splits.csv")
    write_table(
        old / "results/s/splits.csv", [row | {"patient": "P-007"} if row["case"] == "c1" else row for row in splits]
    )
    write_phantom_cohort(tmp_path / "ours", ["x", "y"], scanner="b")
    monkeypatch.chdir(tmp_path)

    def load(model=None, patients=("1", "2"), hospital=None, **keys):
        rows = read_table(tmp_path / "ours/cases.csv")
        write_table(
            tmp_path / "ours/cases.csv", [row | {"patient": each} for row, each in zip(rows, patients, strict=True)]
        )
        cohorts = {"ours": {"cases": "ours/cases.csv", "labels": {"pz": 1, "cg": 2}, "hospital": hospital}}
        tuned = {"recipe": "compact", "start_from": f"old/{RUNS}/final"} | (model or {})
        return load_study(write_study(tmp_path, cohorts=cohorts, models={"m": tuned}, **keys))

    return load


def test_each_stage_takes_its_own_network_and_spacing_and_knows_its_own_scans(study_from):
    study = study_from(task="cascade")
    first, second = study.methods["m"].networks
    assert [(each.network.width, each.preparation.slice_mm, each.training.epochs) for each in (first, second)] == [
        (8, 4, 10),
        (8, 4, 4),
    ]
    # The gland stage also had two scans of a cohort without zones.
    assert [len(set(learned_scans(each.first_weights, study.store).found)) for each in (first, second)] == [6, 4]
    assert study.caveats == []


@pytest.mark.parametrize(
    ("model", "keys", "message"),
    [
        ({"depth": 4}, {}, "depth: .* has 3, so it cannot be 4"),
        ({"channels": ["t2", "adc"]}, {}, r"channels: .* has \['t2'\]"),
        ({"recipe": "rundo-segnet"}, {}, "another network. Give `recipe: compact`"),
        ({}, {"task": "regions", "regions": ["pz"]}, "not for the regions pz"),
        ({"start_from": f"old/{RUNS}/cv"}, {}, "Give one fold's"),
    ],
)
def test_a_mismatch_is_named(study_from, model, keys, message):
    with pytest.raises(UserError, match=message):
        study_from(model, **keys)


def test_another_visit_of_a_patient_whom_it_learned_from_is_not_tested(study_from, tmp_path):
    for hospital in (None, "ours"):
        with pytest.raises(UserError, match="learned from a patient 'p7', and case 'y'"):
            study_from(patients=("1", "p7"), hospital=hospital)
    old = tmp_path / "old/study.yaml"
    old.write_text(old.read_text().replace("  ours:\n", "  ours:\n    hospital: theirs\n", 1))
    assert study_from(patients=("1", "p7"), hospital="ours").methods
