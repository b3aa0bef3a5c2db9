"""The package as a stranger gets it: installed in a clean environment, and run from an empty folder."""

import shutil
import subprocess
import sys

import pytest
import yaml

from support import REPOSITORY, write_phantom_cohort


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
    assert "Nothing to be done" in run(programs / "prostaflow", "run", "demo", cwd=tmp_path)
    run(programs / "prostaflow", "audit", "demo", cwd=tmp_path)


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_a_users_study_goes_from_a_folder_to_a_prediction(programs, source, tmp_path, origin):
    if origin == "git":
        run(programs / "pip", "install", "--force-reinstall", "--no-deps", f"git+{source.as_uri()}", cwd=tmp_path)
        assert "scanner_a" in run(programs / "prostaflow", "run", "demo", "-n", cwd=tmp_path)
    write_phantom_cohort(tmp_path / "scans", "ab")
    run(programs / "prostaflow", "init", "scans", cwd=tmp_path)
    study = yaml.safe_load((tmp_path / "study.yaml").read_text())
    study["models"]["compact"] |= {"budget": 0.01, "width": 8, "size": 32}
    (tmp_path / "study.yaml").write_text(yaml.safe_dump(study))
    for verb in ("check", "run"):
        run(programs / "prostaflow", verb, "study.yaml", cwd=tmp_path)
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


def test_help_loads_no_heavy_library(programs, tmp_path):
    loaded = run(programs / "python", "-X", "importtime", programs / "prostaflow", "--help", cwd=tmp_path)
    assert not {line.rpartition("|")[2].strip() for line in loaded.splitlines()} & {"numpy", "pydantic", "snakemake"}
