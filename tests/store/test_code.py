import ast
import itertools
import sys
from pathlib import Path

import numpy as np
import pytest

import prostaflow
from prostaflow.store.code import _versions, describe_code

SOURCES = {
    "__init__.py": "",
    "step.py": "from pkg.deep import helper\n\ndef run():\n    import pkg.lazy\n    return helper.scale(2)\n",
    "deep/__init__.py": "",
    "deep/helper.py": "import json\nimport numpy\n\ndef scale(x):\n    return x * 3\n",
    "lazy.py": "A = 1\n",
    "unused.py": "import scipy\n",
}


@pytest.fixture
def described(tmp_path):
    counter = itertools.count()

    def describe(edits):
        package = tmp_path / str(next(counter)) / "pkg"
        for name, source in (SOURCES | edits).items():
            (package / name).parent.mkdir(parents=True, exist_ok=True)
            (package / name).write_text(source)
        return describe_code(("pkg.step",), package)

    return describe


@pytest.mark.parametrize(
    "edits",
    [
        {"deep/helper.py": '"""Doc."""\nimport json\nimport numpy # why\ndef scale(x):\n "Doc."\n return (x*3)'},
        {"unused.py": "B = 2\n"},
    ],
)
def test_comments_formatting_and_unreached_code_change_nothing(described, edits):
    assert described(edits) == described({})


@pytest.mark.parametrize(
    "edits",
    [
        {"deep/helper.py": SOURCES["deep/helper.py"].replace("3", "4")},
        {"lazy.py": "A = 2\n"},
        {"deep/__init__.py": "C = 1"},
    ],
)
def test_any_reached_code_counts(described, edits):
    assert described(edits) != described({})


def test_only_imported_libraries_count(described):
    assert described({})["versions"] == {"python": "{}.{}".format(*sys.version_info), "numpy": np.__version__}


def test_every_library_that_the_project_imports_has_a_version():
    nodes = [
        node
        for path in Path(prostaflow.__file__).parent.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text()))
    ]
    names = {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    names |= {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    libraries = {name.partition(".")[0] for name in names} - sys.stdlib_module_names
    assert [library for library in (*libraries, "tensorflow") if not _versions(library)] == []


@pytest.mark.parametrize("step", ["train", "infer"])
@pytest.mark.parametrize(("framework", "network"), [("torch", "compact"), ("keras", "unet")])
def test_training_and_inference_need_only_the_framework(step, framework, network):
    modules = (f"steps.{step}", "steps.runner", f"learning.{framework}_engine", f"learning.networks.{network}")
    code = describe_code(tuple(f"prostaflow.{module}" for module in modules))
    assert code["versions"].keys() == {"python", "numpy", "safetensors", framework}
