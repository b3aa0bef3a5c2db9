import shutil

import pytest

from small_study import write_small_study
from support import run_study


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
