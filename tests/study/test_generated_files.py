import re
import runpy
import tomllib
from importlib.metadata import version

import pytest
from packaging.requirements import Requirement
from packaging.version import Version

from support import REPOSITORY


def test_the_conda_environments_have_the_pins_of_constraints_txt():
    writer = runpy.run_path(str(REPOSITORY / "envs/write_envs.py"))
    written = {path.stem: path.read_text() for path in (REPOSITORY / "envs").glob("*.yaml")}
    assert written == {name: writer["environment"](name) for name in writer["PACKAGES"]}, "run `make envs`"
    assert (REPOSITORY / "envs/predict.txt").read_text() == writer["requirements_for_predicting"](), "run `make envs`"


def test_the_settings_page_is_current():
    writer = runpy.run_path(str(REPOSITORY / "docs/write_settings.py"))
    assert writer["PAGE"].read_text(encoding="utf-8") == writer["page"](), "run `make docs`"


@pytest.mark.parametrize("page", ["rundo2019.md", "znet2019.md"])
def test_the_papers_pages_name_only_settings_and_values_that_exist(page):
    manual = (REPOSITORY / "docs/settings.md").read_text(encoding="utf-8")
    method = (REPOSITORY / "docs" / page).read_text(encoding="utf-8").partition("## The method")[2]
    last_cells = " ".join(line.split("|")[-2] for line in method.splitlines() if line.startswith("| "))
    named = re.findall(r"`([a-z_0-9-]+)(?:: ([a-z_0-9]*[a-z]))?", last_cells)
    assert len(named) > 15
    assert [name for pair in named for name in pair if name and f"`{name}`" not in manual] == []


def test_libraries_whose_internals_are_used_are_held_to_the_tested_release():
    project = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"]
    ranges = {each.name: each.specifier for each in map(Requirement, project["dependencies"])}
    for name in ("keras", "snakemake", "snakemake-executor-plugin-slurm", "snakemake-executor-plugin-slurm-jobstep"):
        tested = Version(version(name))
        others = (f"{tested.major}.{tested.minor + step}" for step in (-1, 1))
        assert (tested in ranges[name], list(ranges[name].filter(others))) == (True, [])
