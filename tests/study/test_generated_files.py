import runpy

from support import REPOSITORY


def test_the_conda_environments_have_the_pins_of_constraints_txt():
    writer = runpy.run_path(str(REPOSITORY / "envs/write_envs.py"))
    written = {path.stem: path.read_text() for path in (REPOSITORY / "envs").glob("*.yaml")}
    assert written == {name: writer["environment"](name) for name in writer["PACKAGES"]}, "run `make envs`"


def test_the_settings_page_is_current():
    writer = runpy.run_path(str(REPOSITORY / "docs/write_settings.py"))
    assert writer["PAGE"].read_text(encoding="utf-8") == writer["page"](), "run `make docs`"
