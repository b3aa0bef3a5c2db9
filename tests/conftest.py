import os
import shutil

import numpy as np
import pytest

from small_study import CASCADE, edit_keeping_mtime, write_small_study
from support import VERBOSE, run_study, write_phantom_cohort, write_study


def pytest_configure(config):
    """Each of xdist's workers, or CI's lanes, keeps to one core. Trainings that share two take ten times as long."""
    os.environ[VERBOSE] = "1"  # tests that start a run themselves wait for its jobs' lines
    if worker := os.environ.get("PYTEST_XDIST_WORKER") or os.environ.get("TEST_LANE"):
        cores = sorted(os.sched_getaffinity(0))
        os.sched_setaffinity(0, {cores[int(worker.removeprefix("gw")) % len(cores)]})
        os.environ["OMP_NUM_THREADS"] = "1"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """The tests that share a trained study go to one worker, which trains it once."""
    for item in items:
        shared = {"cascade", "finished", "on_backend"}.intersection(item.fixturenames)
        item.add_marker(pytest.mark.xdist_group(min(shared, default=item.path.stem)))


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("a study's {folder}")
    write_small_study(folder)
    run_study(folder)
    return folder


@pytest.fixture
def folder(finished, tmp_path):
    """A copy of the finished study, to change."""
    return shutil.copytree(finished, tmp_path / finished.name)


@pytest.fixture(scope="session")
def cascade(tmp_path_factory):
    """`glands` has no zones. Its case g0 is also `ours`' c0."""
    folder = tmp_path_factory.mktemp("cascade")
    write_phantom_cohort(folder / "ours", ["c0", "c1", "c2", "c3"])
    write_phantom_cohort(folder / "glands", ["g0", "g1", "g2"], scanner="b")
    for name in ("0.nii.gz", "0_mask.nii.gz"):
        shutil.copy(folder / "ours" / name, folder / "glands")
    for path in folder.glob("glands/*_mask.nii.gz"):
        edit_keeping_mtime(path, lambda mask: mask.holding(np.sign(mask.voxels)))
    cohorts = {
        "ours": {"cases": "ours/cases.csv", "labels": {"pz": 1, "cg": 2}},
        "glands": {"cases": "glands/cases.csv"},
    }
    setups = {
        "cv": {"train": ["ours", "glands"], "test": "ours"},
        "final": {"train": ["ours", "glands"], "split": "none"},
    }
    write_study(folder, task="cascade", cohorts=cohorts, setups=setups, models={"m": CASCADE}, report="full")
    run_study(folder)
    return folder
