import ast
import itertools
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

import prostaflow
from probes import model_of
from prostaflow.engine.code import _versions, describe_code
from prostaflow.steps import train

SOURCES = {
    "__init__.py": "",
    "step.py": "from pkg.deep import helper\n\ndef run():\n    import pkg.lazy\n    return helper.scale(2)\n",
    "deep/__init__.py": "",
    "deep/helper.py": "import json\nimport numpy\n\ndef scale(x):\n    return numpy.abs(x) * 3\n",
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
        return describe_code(("pkg.step:run",), package)

    return describe


@pytest.mark.parametrize(
    "edits",
    [
        {"deep/helper.py": '"""Doc."""\nimport json\nimport numpy # a\ndef scale(x):\n "B"\n return numpy.abs(x)*3'},
        {"unused.py": "B = 2\n"},
        {"step.py": SOURCES["step.py"] + "import scipy\ndef plan():\n    return scipy.pi\n"},
        {"step.py": SOURCES["step.py"].replace("    return", "    print('Scaling')\n    return")},
    ],
)
def test_comments_formatting_and_unreached_code_change_nothing(described, edits):
    assert described(edits) == described({})


@pytest.mark.parametrize(
    "edits",
    [
        {"deep/helper.py": SOURCES["deep/helper.py"].replace("3", "4")},
        {"lazy.py": "A = 2\n"},
        {"deep/__init__.py": "import numpy\nnumpy.seterr(all='raise')"},
        {"step.py": SOURCES["step.py"] + "helper.scale = abs\n"},
        {"step.py": SOURCES["step.py"].replace("    return", "    print(1, file=open('a', 'w'))\n    return")},
    ],
)
def test_any_reached_code_counts(described, edits):
    assert described(edits) != described({})


def test_only_imported_libraries_count(described):
    assert described({}).versions == {"python": "{}.{}".format(*sys.version_info), "numpy": np.__version__}


def test_every_library_that_the_project_imports_has_a_version():
    nodes = [
        node
        for path in Path(prostaflow.__file__).parent.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text()))
    ]
    names = {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    names |= {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    libraries = {name.partition(".")[0] for name in names} - sys.stdlib_module_names - {"nnunetv2"}  # an extra
    assert [library for library in (*libraries, "tensorflow") if not _versions(library)] == []


@pytest.mark.parametrize("step", ["train", "infer"])
@pytest.mark.parametrize(("framework", "network"), [("torch", "compact"), ("keras", "unet")])
def test_training_and_inference_need_only_the_framework(step, framework, network):
    modules = (
        f"steps.{step}",
        "engine.runner",
        "learning.inference",
        f"learning.{framework}.engine",
        f"learning.networks.{network}",
    )
    code = describe_code(tuple(f"prostaflow.{module}" for module in modules))
    assert code.versions.keys() == {"python", "numpy", "safetensors", framework}


@pytest.mark.parametrize(
    ("file", "old", "new", "trains"),
    [
        ("learning/progress.py", "ETA", "time left", False),
        ("report/csv_files.py", ".6g", ".5g", False),
        ("allocator.py", "2**30", "2**29", False),
        ("engine/code.py", "[:12]", "[:12] + ''", False),
        ("engine/files.py", "import os\n", "import os\nos.getpid()\n", False),
        ("steps/train.py", "Training on", "Learning from", False),
        ("steps/train.py", "_SAMPLED_CASES = 3, 20", "_SAMPLED_CASES = 4, 20", False),
        ("learning/training.py", "Lower the model's", "Reduce the model's", False),
        ("learning/recipes.py", '"width": 64', '"width": 48', False),
        ("learning/networks/segnet.py", "else 3", "else 4", False),
        ("learning/loss.py", "2 *", "3 *", True),
        ("learning/networks/torch_layers.py", "nn.ReLU", "nn.SiLU", True),
        ("learning/augmentation.py", "1.4 *", "1.5 *", True),
        ("learning/torch/muon.py", "new_zeros", "new_ones", True),
        ("learning/schedule.py", "drop_factor", "momentum", True),
        ("steps/train.py", ">> 1", ">> 2", True),
    ],
)
def test_a_trainings_key_covers_only_the_code_that_decides_its_bytes(tmp_path, file, old, new, trains):
    package = shutil.copytree(
        Path(prostaflow.__file__).parent, tmp_path / "prostaflow", ignore=shutil.ignore_patterns("*.pyc")
    )
    source = (package / file).read_text()
    assert old in source
    (package / file).write_text(source.replace(old, new))
    code = train.STEP.unit(train.Inputs([], []), model_of("compact").training_settings([0]), {}).code
    assert (describe_code(code, package) != describe_code(code)) == trains
