"""Both documented ways to give each framework CUDA libraries of its own. They download about 3 GB."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from support import REPOSITORY, read_table, run_study, write_study

TINY = {"width": 4, "depth": 2, "size": 32, "epochs": 2, "steps_per_epoch": 30, "precision": "float32"}
KERAS = TINY | {"recipe": "znet", "interpolation": "linear"}
STUDY = {
    "task": "gland",
    "cohorts": {"ours": {"layout": "phantoms", "scanner": "a", "patients": 3}},
    "setups": {"h": {"train": "ours", "test": "ours", "holdout": ["a00"]}},
}
# The libraries that TensorFlow looks for before it takes a GPU, but for the driver's.
LOAD_CUDA = """
import ctypes, pathlib, sysconfig
home = pathlib.Path(sysconfig.get_path("purelib"), "nvidia")
for name in ("cudart", "cublas", "cufft", "cusparse", "cusolver"):
    ctypes.CDLL(next(home.glob(f"*/lib/lib{name}.so.*")))
print(ctypes.CDLL(next(home.glob("cudnn/lib/libcudnn.so.9"))).cudnnGetCudartVersion() // 1000)
"""


@pytest.fixture
def folder(tmp_path):
    yield tmp_path
    shutil.rmtree(tmp_path)


def cuda_release(python):
    return int(subprocess.check_output([python, "-c", LOAD_CUDA]))


def test_a_study_runs_in_the_conda_environments_on_every_backend(folder):
    env = {}
    if not shutil.which("conda"):
        subprocess.run(
            ["micromamba", "create", "-qy", "-p", folder / "conda", "-c", "conda-forge", "conda"], check=True
        )
        env = {"PATH": f"{os.environ['PATH']}:{folder}/conda/bin"}
    models = {"torch": TINY | {"recipe": "compact"}, "tensorflow": KERAS, "jax": KERAS | {"backend": "jax"}}
    models["torch"]["channels"] = ["t2", "adc"]
    reader = {"reader": {"predictions": "{reader2}", "labels": {"pz": 1, "cg": 2}}}
    write_study(folder, **STUDY, models=models | reader, report="full", subgroups=["gland_volume"])
    run_study(folder, "--sdm", "conda", "--conda-create-envs-only", env=env)
    assert run_study(folder, "--sdm", "conda", env=env)[1]["train"] == 3
    assert (folder / "results/s/report.html").exists()
    for backend in models:
        run = folder / "results/s/runs" / backend / "h/fold0"
        first, last = (float(row["loss"]) for row in read_table(run / "history.csv"))
        assert last < first
        assert backend in json.loads((run / "environment.json").read_text())["versions"]
    (tensorflow,) = folder.glob(".snakemake/conda/*/lib/python3.14/site-packages/tensorflow")
    assert not (tensorflow.parent / "torch").exists()
    assert cuda_release(tensorflow.parents[3] / "bin/python") == 12
    assert "Nothing to be done" in run_study(folder, "--sdm", "conda", env=env)[0]


def test_without_conda_tensorflow_gets_an_environment_whose_results_the_main_one_can_use(folder):
    # An environment that borrows the tests' own packages, so that those stay as they are.
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder / "main"], check=True)
    (packages,) = folder.glob("main/lib/*/site-packages")
    (packages / "borrowed.pth").write_text(f"{sysconfig.get_path('purelib')}\n{REPOSITORY / 'workflow_scripts'}\n")

    def prostaflow(*words, **variables):
        start = [folder / "main/bin/python", "-c", "from prostaflow.cli.main import main; main()"]
        done = subprocess.run([*start, *words], cwd=folder, env=os.environ | variables, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout + done.stderr

    prostaflow("install", "tensorflow")
    (own,) = folder.glob("main/prostaflow-frameworks/tensorflow-*")
    assert cuda_release(own / "bin/python") == 12
    write_study(folder, **STUDY, models={"m": KERAS})
    (own_packages,) = own.glob("lib/*/site-packages")
    (own_packages / "tell.pth").write_text("import sys; print('a job starts in', sys.prefix)\n")
    prostaflow("run", "study.yaml")
    assert f"a job starts in {own}" in Path(folder, "logs/s/train/m/h/fold0.log").read_text()
    shutil.rmtree(folder / "results")
    assert not run_study(folder)[1]
