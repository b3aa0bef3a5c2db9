"""`export-model`, and `predict` on what it writes."""

import shutil

import numpy as np
import pytest

from prostaflow.errors import UserError
from prostaflow.imaging.formats.nifti import read_nifti
from prostaflow.predicting import Predictor
from prostaflow.scoring.metrics import dsc_pct
from small_study import CASCADE
from support import command, contents, read_table, run_study, write_phantom_cohort, write_study

OWN = """
import torch

class Net(torch.nn.Conv2d):
    def forward(self, image):
        return super().forward(image){}

def build(network, channels):
    return Net(channels, network.outputs, 3, padding=1)
"""
SHORT = {"epochs": 1, "steps_per_epoch": 20}


def assert_same_but_for_a_few_voxels(first, second):
    assert first.any()
    assert min(dsc_pct(first == label, second == label) for label in np.unique(first)) > 98


def test_an_exported_ensemble_of_cascades_gives_the_frameworks_masks_on_any_number_of_cores(tmp_path):
    write_phantom_cohort(tmp_path / "ours", ["c0", "c1", "c2", "c3"])
    setups = {"cv": {"train": "ours", "test": "ours"}}
    write_study(tmp_path, task="cascade", setups=setups, models={"m": CASCADE | {"depth": 2, "steps_per_epoch": 30}})
    run_study(tmp_path)
    command("prostaflow", "export-model", "results/s/runs/m/cv", "light", cwd=tmp_path)
    for model, out, cores in (("results/s/runs/m/cv", "usual", 1), ("light", "one", 1), ("light", "two", 2)):
        command("prostaflow", "predict", model, "ours", "--out", out, "--cores", cores, cwd=tmp_path)
    assert contents(tmp_path / "one", "*.nii.gz") == contents(tmp_path / "two", "*.nii.gz")
    assert sorted(row["name"] for row in read_table(tmp_path / "two/volumes.csv")) == list("0123")
    for number in range(4):
        assert_same_but_for_a_few_voxels(
            *(read_nifti(tmp_path / f"{out}/{number}.nii.gz").voxels for out in ("usual", "two"))
        )
    assert not any(b"site-packages" in content for content in contents(tmp_path / "light").values())
    assert "exists" in command("prostaflow", "export-model", "results/s/runs/m/cv", "light", cwd=tmp_path, fails=True)
    shutil.copy(tmp_path / "light/fold0-zones.onnx", tmp_path / "light/fold1-zones.onnx")
    with pytest.raises(UserError, match=r"fold1-zones\.onnx has changed"):
        Predictor(tmp_path / "light")


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    write_phantom_cohort(folder / "ours", ["c0", "c1"])
    (folder / "own.py").write_text(OWN.format(""))
    (folder / "unlike.py").write_text(OWN.format(" + float(torch.onnx.is_in_onnx_export())"))
    models = {
        name: SHORT | {"recipe": "compact", "architecture": f"{name}.py", "size": 32} for name in ("own", "unlike")
    }
    models["keras"] = SHORT | {"recipe": "znet", "width": 4, "depth": 2, "size": 32}
    write_study(folder, setups={"all": {"train": "ours", "split": "none"}}, models=models)
    run_study(folder)
    return folder


@pytest.mark.parametrize("name", ["own", "keras"])
def test_an_export_of_any_network_runs_without_its_code(trained, tmp_path, name):
    model, scan = trained / f"results/s/runs/{name}/all", (trained / "ours/0.nii.gz", trained / "ours/0_mask.nii.gz")
    command("prostaflow", "export-model", model, "light", "--trust-code", cwd=tmp_path)
    assert {path.suffix for path in (tmp_path / "light").iterdir()} == {".onnx", ".json"}
    assert_same_but_for_a_few_voxels(
        Predictor(model, trust_code=True).predict(*scan).labels, Predictor(tmp_path / "light").predict(*scan).labels
    )


def test_a_network_that_onnx_would_run_differently_is_not_exported(trained, tmp_path):
    words = "prostaflow", "export-model", trained / "results/s/runs/unlike/all", "light"
    assert "--trust-code" in command(*words, cwd=tmp_path, fails=True)
    assert "its probabilities differ" in command(*words, "--trust-code", cwd=tmp_path, fails=True)
    assert list(tmp_path.iterdir()) == []
