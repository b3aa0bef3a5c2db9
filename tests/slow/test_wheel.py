"""The package as a stranger gets it: installed in a clean environment, and run from an empty folder."""

import shutil
import subprocess
import sys

import pytest
import yaml

from prostaflow.imaging.formats.nifti import read_nifti
from prostaflow.imaging.formats.phantom_files import write_dicom
from small_study import TINY
from support import REPOSITORY, read_table, write_phantom_cohort, write_study


def run(*words, cwd):
    done = subprocess.run(list(map(str, words)), cwd=cwd, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A git repository of the files that a clone would have."""
    folder = tmp_path_factory.mktemp("source")
    ignored = (line.strip("/*\n") for line in (REPOSITORY / ".gitignore").open() if "*_" not in line)
    shutil.copytree(REPOSITORY, folder, ignore=shutil.ignore_patterns(".git", ".*_cache", *ignored), dirs_exist_ok=True)
    for words in (
        ["init"],
        ["add", "."],
        ["-c", "user.name=test", "-c", "user.email=test@localhost", "commit", "-m", "All"],
    ):
        run("git", *words, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def programs(source, tmp_path_factory):
    folder = tmp_path_factory.mktemp("clean")
    run(sys.executable, "-m", "venv", "venv", cwd=folder)
    run(folder / "venv/bin/pip", "wheel", "--no-deps", source, cwd=folder)
    run(folder / "venv/bin/pip", "install", "-c", source / "constraints.txt", *folder.glob("*.whl"), cwd=folder)
    yield folder / "venv/bin"
    shutil.rmtree(folder)


def test_the_wheel_runs_the_demo(programs, tmp_path):
    assert "The data are synthetic" in run(programs / "prostaflow", "run", "demo", cwd=tmp_path)
    assert (tmp_path / "results/demo/report.html").exists()
    rows = read_table(tmp_path / "results/demo/tables/summary.csv")
    assert {row["model"] for row in rows if float(row["dsc_pct_mean"]) < 65} == {"whole_gland"}
    assert "Nothing to be done" in run(programs / "prostaflow", "run", "demo", cwd=tmp_path)
    run(programs / "prostaflow", "audit", "demo", cwd=tmp_path)


def test_a_users_study_goes_from_a_folder_to_a_prediction_after_an_install_from_git(programs, source, tmp_path):
    run(programs / "pip", "install", "--force-reinstall", "--no-deps", f"git+{source.as_uri()}", cwd=tmp_path)
    assert "scanner_a" in run(programs / "prostaflow", "run", "demo", "-n", cwd=tmp_path)
    write_phantom_cohort(tmp_path / "scans", "ab")
    run(programs / "prostaflow", "init", "scans", cwd=tmp_path)
    study = yaml.safe_load((tmp_path / "study.yaml").read_text())
    study["models"]["compact"] |= {"budget": 0.01, "width": 8, "size": 32}
    (tmp_path / "study.yaml").write_text(yaml.safe_dump(study))
    run(programs / "prostaflow", "check", "study.yaml", cwd=tmp_path)
    run(programs / "prostaflow", "run", "study.yaml", "--max-threads=1", cwd=tmp_path)
    output = run(
        programs / "prostaflow",
        "predict",
        "results/study/runs/compact/cv",
        "scans/0.nii.gz",
        "--out",
        "o",
        cwd=tmp_path,
    )
    assert "PZ ratio" in output


def test_the_light_install_runs_an_export_with_no_framework(programs, source, tmp_path):
    write_phantom_cohort(tmp_path / "ours", "ab")
    write_study(tmp_path, task="gland", setups={"all": {"train": "ours", "split": "none"}}, models={"m": TINY})
    run(programs / "prostaflow", "run", "study.yaml", cwd=tmp_path)
    run(programs / "prostaflow", "export-model", "results/s/runs/m/all", "exported", cwd=tmp_path)
    write_dicom(read_nifti(tmp_path / "ours/0.nii.gz"), tmp_path / "ours/series")
    light = tmp_path / "light/bin"
    run(sys.executable, "-m", "venv", light.parent, cwd=source)
    run(light / "pip", "install", "--constraint", "constraints.txt", "--requirement", "envs/predict.txt", cwd=source)
    run(light / "pip", "install", "--no-deps", ".", "matplotlib", cwd=source)
    assert sum(path.lstat().st_size for path in light.parent.rglob("*")) < 600e6
    assert not {"torch", "tensorflow", "snakemake"} & set(run(light / "pip", "list", cwd=source).split())
    run(light / "prostaflow", "predict", "exported", "ours", "--out", "o", "--seg", cwd=tmp_path)
    assert sorted(row["name"] for row in read_table(tmp_path / "o/volumes.csv")) == ["0", "1", "series"]
    with pytest.raises(AssertionError, match=r"needs torch, which is not installed.*`prostaflow export-model`"):
        run(light / "prostaflow", "predict", "results/s/runs/m/all", "ours/0.nii.gz", "--out", "o", cwd=tmp_path)
    shutil.rmtree(light.parent)


def test_help_loads_no_heavy_library(programs, tmp_path):
    loaded = run(programs / "python", "-X", "importtime", programs / "prostaflow", "--help", cwd=tmp_path)
    assert not {line.rpartition("|")[2].strip() for line in loaded.splitlines()} & {"numpy", "pydantic", "snakemake"}
