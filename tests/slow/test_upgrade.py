"""What the first release stored, opened by today's code; and keeping trainings that other code made."""

import io
import json
import re
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from small_study import CASCADE, RUNS, STUDY, TINY, edit_keeping_mtime, pretending_version, shifted
from support import REPOSITORY, command, contents, run_study, write_phantom_cohort, write_study

FIRST_RELEASE = "34b1ec7"
MODEL = CASCADE | {"steps_per_epoch": 40}
KEYS = {"task": "cascade", "setups": {"h": {"train": "ours", "test": "ours", "holdout": ["c3"]}}, "report": "full"}
EARLIER = {"shift": 0.0, "focus": 0.8, "saturation_band": 0.0, "component_rule": "gland_sized"}
AS_TRAINED = MODEL | {"gland_stage": MODEL["gland_stage"] | EARLIER}
NOTICE = "will run again only because prostaflow's code or a library changed"


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    """A cascade, a crate and a predicted mask, all made by the first release."""
    code, folder = tmp_path_factory.mktemp("release"), tmp_path_factory.mktemp("stored")
    archive = subprocess.check_output(["git", "-C", REPOSITORY, "archive", FIRST_RELEASE])
    with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        tar.extractall(code, filter="data")
    write_phantom_cohort(folder / "ours", ["c0", "c1", "c2", "c3"])
    write_study(folder, **KEYS, models={"m": MODEL})
    for arguments in ("run study.yaml", "export study.yaml crate", f"predict {RUNS}/h ours/3.nii.gz --out then"):
        command("prostaflow", *arguments.split(), cwd=folder, env={"PYTHONPATH": str(code / "workflow_scripts")})
    assert "network_code" not in (folder / RUNS / "h/fold0/model/model.json").read_text()
    return folder


@pytest.fixture
def old(stored, tmp_path):
    return shutil.copytree(stored, tmp_path / "old")


def test_what_the_first_release_stored_opens_whole(old):
    before = contents(old / "results")
    assert "made with the code of release 0.1.0" in run_study(old, verb="audit")[0]
    assert "ours/0.nii.gz" in command("prostaflow", "trace", f"{RUNS}/h/fold0/scores.csv", cwd=old)
    run_study(old, "new-crate", verb="export")
    for crate in ("crate", "new-crate"):
        assert "Every file matches" in command("prostaflow", "verify", crate, cwd=old)
    command("prostaflow", "predict", f"{RUNS}/h", "ours/3.nii.gz", "--out", "now", cwd=old)
    assert (old / "now/3.nii.gz").read_bytes() == (old / "then/3.nii.gz").read_bytes()
    assert contents(old / "results") == before


def test_its_results_are_reproduced_with_the_defaults_that_trained_them(old):
    run_study(old, "new-crate", verb="export")
    # The weights need not match across releases, and the exit code depends on them.
    words = ["reproduce", "new-crate", "--scans", "ours", "--out", "again"]
    subprocess.run([Path(sys.executable).with_name("prostaflow"), *words], cwd=old, check=False)
    then, again = (json.loads((each / RUNS / "h/fold0/model/model.json").read_text()) for each in (old, old / "again"))
    assert then["gland_stage"]["augmentation"]["focus"] == EARLIER["focus"]
    for group in ("augmentation", "training", "network", "preparation", "postprocessing"):
        assert (again[group], again["gland_stage"][group]) == (then[group], then["gland_stage"][group])


def test_gc_keeps_all_that_it_stored_and_erase_finds_its_patient(old):
    before = contents(old / ".store")
    shutil.rmtree(old / "results/s/receipts/train")
    assert "of an earlier release" in run_study(old, "--older-than", "0d", "--yes", verb="gc")[0]
    assert contents(old / ".store") == before
    theirs = contents(old / "results/s/cohorts/ours/c1", "*.*")
    assert f"{RUNS}/h/fold0/model" in run_study(old, "--patient", "c1", "--yes", verb="erase")[0]
    left = contents(old / ".store") | contents(old / "results")
    assert not set(theirs.values()) & set(left.values())
    assert [name for name, content in left.items() if re.search(rb"ours[/,]c1\b|\"c1\"", content)] == []


def test_changed_defaults_are_named_and_stop_a_run_that_was_to_keep_its_trainings(old):
    remedy = (
        'add `shift: 0.0, focus: 0.8, saturation_band: 0.0, component_rule: "gland_sized"` '
        "to that model's `gland_stage`"
    )
    before = contents(old / "results/s/runs")
    assert remedy in run_study(old, "-n")[0]
    assert remedy in " ".join(run_study(old, "--keep-trained", fails=True)[0].split())
    assert contents(old / "results/s/runs") == before


def test_its_trainings_are_announced_then_kept_by_this_study_alone(old):
    weights, masks = (contents(old / "results/s/runs", f"**/*.{kind}") for kind in ("safetensors", "nii.gz"))
    write_study(old, **KEYS, models={"m": AS_TRAINED})
    assert f"2 trainings {NOTICE}" in run_study(old, "-n")[0]
    output, computed = run_study(old, "--keep-trained")
    assert ("Keeping 2 trainings" in output, computed["train"]) == (True, 0)
    assert (weights | masks).items() <= contents(old / "results/s/runs").items()
    assert "trainings kept from the code of release 0.1.0: 2" in run_study(old, verb="audit")[0]
    assert "release 0.1.0" in (old / "results/s/report.html").read_text()
    assert "stale" not in run_study(old, verb="status")[0]
    command("prostaflow", "predict", f"{RUNS}/h", "ours/3.nii.gz", "--out", "now", cwd=old)
    shutil.rmtree(old / "results")
    output, computed = run_study(old)
    assert (NOTICE in output, computed["train"]) == (False, 0)
    write_study(old, **KEYS, name="other", models={"m": AS_TRAINED})
    assert run_study(old, "results/other/runs/m/h/fold0/history.csv")[1]["train"] == 2


@pytest.fixture
def upgraded(tmp_path):
    return {"env": pretending_version(tmp_path, "torch", "99.0")}


def test_a_run_that_was_stopped_after_the_notice_can_still_keep(folder, upgraded):
    assert f"1 training {NOTICE}" in run_study(folder, "results/s/splits.csv", **upgraded)[0]
    (folder / "results/s/receipts/train/m/h/fold0.json").unlink()  # as Snakemake does when it starts the job
    assert not run_study(folder, "--keep-trained", **upgraded)[1]["train"]


@pytest.mark.parametrize(
    "change",
    [
        lambda folder: write_study(folder, **STUDY | {"models": {"m": TINY | {"epochs": 1}}}),
        lambda folder: edit_keeping_mtime(folder / "ours/0_mask.nii.gz", shifted),
    ],
    ids=["settings", "data"],
)
def test_a_training_with_other_settings_or_data_is_neither_announced_nor_kept(folder, upgraded, tmp_path, change):
    change(unkept := shutil.copytree(folder, tmp_path / "unkept"))
    assert NOTICE not in run_study(unkept, "-n", **upgraded)[0]
    run_study(folder, "results/s/splits.csv", "--keep-trained", **upgraded)
    change(folder)
    assert run_study(folder, "--until", "train", **upgraded)[1]["train"] == 1


def test_rerun_trains_a_kept_model_anew_for_good(folder, upgraded):
    run_study(folder, "results/s/splits.csv", "--keep-trained", **upgraded)
    assert json.loads((folder / "kept-trainings/s.json").read_text()).keys() == {"train/m/h/fold0"}
    assert run_study(folder, "m/h/fold0", verb="rerun", **upgraded)[1]["train"] == 1
    assert json.loads((folder / "kept-trainings/s.json").read_text()) == {}
