"""The real nnU-Net for a few steps, installed as the manual says."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest

from manual import example, shrunk
from prostaflow.imaging.formats.nifti import read_nifti
from support import REPOSITORY, command, read_table, run_study, wait_for, write_phantom_cohort, write_study

HOLDOUT = {"h": {"train": "ours", "test": "ours", "holdout": ["c3"]}}
RUN = "results/s/runs/baseline/h/fold0"


@pytest.fixture(scope="module", autouse=True)
def installed():
    command("prostaflow", "install", "nnunet", env={"PIP_CONSTRAINT": str(REPOSITORY / "constraints.txt")})


def test_it_plans_on_the_training_cases_resumes_learns_and_predicts(tmp_path):
    write_phantom_cohort(tmp_path / "ours", ["c0", "c1", "c2", "c3"])
    small = {"configuration": "2d", "preset": "standard", "epochs": 3, "steps_per_epoch": 40, "batch_size": 4}
    write_study(
        tmp_path, task="cascade", setups=HOLDOUT, report="full", **shrunk(example("comparing.md", "nnunet"), small)
    )
    program = [Path(sys.executable).with_name("prostaflow"), "run", "study.yaml"]
    with subprocess.Popen(program, cwd=tmp_path, env=os.environ | {"PROSTAFLOW_CHECKPOINT_SECONDS": "2"}) as run:
        wait_for(lambda: list(tmp_path.glob(".store/checkpoints/[!.]*")), seconds=600)
        (training,) = (each for each in psutil.Process(run.pid).children(True) if "prostaflow.engine" in each.cmdline())
        training.send_signal(signal.SIGTERM)
    output, computed = run_study(tmp_path)
    assert ("Resuming after step" in output, computed["train_nnunet"]) == (True, 1)
    assert json.loads((tmp_path / RUN / "model/plans.json").read_text())["dataset"]["numTraining"] == 3
    assert [row["step"] for row in read_table(tmp_path / RUN / "history.csv")] == ["40", "80", "120"]
    scores = {row["region"]: float(row["dsc_pct"]) for row in read_table(tmp_path / RUN / "scores.csv")}
    assert scores["gland"] > 60
    assert "was nnU-Net" in (tmp_path / "results/s/methods.txt").read_text()
    command("prostaflow", "predict", RUN, "ours/3.nii.gz", "--out", "new", cwd=tmp_path)
    masks = (read_nifti(tmp_path / path).voxels for path in ("new/3.nii.gz", f"{RUN}/predictions/ours/c3.nii.gz"))
    assert np.array_equal(*masks)
    assert "Nothing to be done" in run_study(tmp_path)[0]
    run_study(tmp_path, "crate", verb="export")
    command("prostaflow", "verify", "crate", cwd=tmp_path)


def test_a_3d_residual_preset_takes_a_step_with_a_given_gland_and_a_second_channel(tmp_path):
    keys = shrunk(example("comparing.md", "nnunet"), {"epochs": 1, "steps_per_epoch": 1, "channels": ["t2", "adc"]})
    cohorts = {"ours": {"layout": "phantoms", "scanner": "a", "patients": 3}}
    write_study(tmp_path, cohorts=cohorts, setups={"h": HOLDOUT["h"] | {"holdout": ["a02"]}}, **keys)
    run_study(tmp_path)
    plans = json.loads((tmp_path / RUN / "model/plans.json").read_text())
    assert list(plans["dataset"]["channel_names"].values()) == ["zscore", "zscore", "nonorm"]
    assert "ResidualEncoderUNet" in json.dumps(plans["plans"]["configurations"]["3d_fullres"])
    predicted, true = (f"{RUN}/predictions/ours/a02.nii.gz", "results/s/cohorts/ours/a02/mask.nii.gz")
    assert np.array_equal(*(read_nifti(tmp_path / path).voxels > 0 for path in (predicted, true)))
