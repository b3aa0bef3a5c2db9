"""prostaflow deletes or replaces only what it wrote."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from small_study import STUDY, TINY, edit_keeping_mtime, shifted
from support import command, contents, run_study, wait_for, write_study

RUN = "results/s/runs/m/h/fold0"


def set_aside(folder):
    return {name.split("/", 2)[2]: content for name, content in contents(folder / "set-aside").items()}


def test_corrected_and_added_files_are_set_aside_and_the_run_says_where(folder):
    before = contents(folder / "results")
    edit_keeping_mtime(folder / RUN / "predictions/ours/a%2Fb.nii.gz", shifted)
    shutil.copy(folder / "results/s/cohorts/ours/=1+1/mask.nii.gz", folder / RUN / "predictions/ours/=1+1.nii.gz")
    (folder / RUN / "predictions/notes").mkdir()
    (folder / RUN / "predictions/notes/.todo").write_text("look at the apex")
    (folder / "results/s/tables/summary.csv").write_text("with my own column")
    mine = {name[2:]: content for name, content in contents(folder / "results").items() if before.get(name) != content}
    output, _ = run_study(folder)
    assert (len(mine), set_aside(folder)) == (4, mine)
    assert contents(folder / "results") == before
    assert "set aside in set-aside/s/" in "".join(output.splitlines()[-3:])


def test_a_dropped_models_corrected_mask_and_a_file_in_a_deleted_output_are_kept(folder):
    (folder / "results/s/cohorts/ours/001/lesion.nii.gz").write_text("mine")
    run_study(folder, "--delete-all-output", "--until", "convert")
    (folder / RUN / "predictions/ours").mkdir(parents=True, exist_ok=True)
    (folder / RUN / "predictions/ours/a%2Fb.nii.gz").write_text("corrected")
    write_study(folder, **STUDY | {"models": {"control": {"recipe": "whole-gland"}}})
    run_study(folder)
    kept = contents(folder / "results") | set_aside(folder)
    assert {b"mine", b"corrected"} <= set(kept.values())


def test_check_keeps_a_corrected_mask_and_sets_nothing_else_aside(folder):
    mask = folder / "results/s/cohorts/ours/001/mask.nii.gz"
    edit_keeping_mtime(folder / "ours/3_mask.nii.gz", shifted)
    for text in ("with a receipt", "without one"):
        mask.write_text(text)
        assert "Set aside in" in run_study(folder, verb="check")[0]
    run_study(folder)
    assert sorted(contents(folder / "set-aside").values()) == [b"with a receipt", b"without one"]


def test_another_study_file_with_the_same_name_is_refused_unless_the_first_has_moved(folder):
    before = contents(folder / "results")
    (folder / "other.yaml").write_text((folder / "study.yaml").read_text() + "seed: 1\n")
    for verb in ("run", "check"):
        assert "holds the results of study.yaml" in command("prostaflow", verb, "other.yaml", cwd=folder, fails=True)
    assert contents(folder / "results") == before
    (folder / "study.yaml").rename(folder / "renamed.yaml")
    assert "Nothing to be done" in command("prostaflow", "run", "renamed.yaml", cwd=folder)
    assert "results of renamed.yaml" in command("prostaflow", "run", "other.yaml", cwd=folder, fails=True)


@pytest.mark.parametrize("part", ["", "objects"])
def test_nothing_is_done_once_the_store_is_gone(folder, part):
    shutil.rmtree(folder / ".store" / part)
    output, _ = run_study(folder, verb="status")
    assert " done " not in output
    assert "the store .store does not hold it" in output


def test_a_chmod_spares_a_training_and_a_live_lock_stands_but_a_dead_one_is_cleared(folder):
    write_study(folder, **STUDY | {"models": {"m": TINY | {"epochs": 3}}})
    words = [Path(sys.executable).with_name("prostaflow"), "run", "study.yaml"]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, "start_new_session": True}
    with subprocess.Popen(words, cwd=folder, **options) as process:
        assert any("train/m/h/fold0: started" in line for line in process.stdout)
        os.killpg(process.pid, signal.SIGSTOP)
        assert "cannot be locked" in run_study(folder, fails=True)[0]
        os.killpg(process.pid, signal.SIGKILL)
    with subprocess.Popen(words, cwd=folder, **options) as process:

        def has_ended_while_modes_change():
            for path in folder.glob("results/s/work/prepared/*/*/*/target.npy"):
                path.chmod(0o640)
            return process.poll() is not None

        wait_for(has_ended_while_modes_change, 300)
        output = process.stdout.read()
    assert process.returncode == 0, output
    assert "Cleared the lock" in output
    assert not (folder / "set-aside").exists()
