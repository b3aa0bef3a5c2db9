import pytest

from prostaflow.errors import UserError
from prostaflow.imaging.tasks import GLAND
from prostaflow.steps import train
from prostaflow.study.models import resolve_model
from prostaflow.study.yaml_text import read_yaml

FILES = {
    "nets/mine.py": "import sklearn_like, blocks\nfrom . import near\nfrom lab.deep import f\nimport yaml\n",
    "nets/blocks.py": "def f():\n    from prostaflow.learning.networks.torch_layers import convolution\n",
    "nets/near.py": "A = 1\n",
    "nets/unused.py": "A = 1\n",
    "lab/__init__.py": "",
    "lab/deep.py": "from .deeper import f\n",
    "lab/deeper.py": "f = 1\n",
    "path/sklearn_like.py": "A = 1\n",
}


@pytest.fixture
def model_with(tmp_path, monkeypatch):
    def resolve(edits, **given):
        for name, text in (FILES | edits).items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(text)
        monkeypatch.syspath_prepend(tmp_path / "path")
        return resolve_model("m", {"recipe": "compact", "architecture": "nets/mine.py"} | given, GLAND, tmp_path)

    return resolve


def request_of(model):
    return train.STEP.unit(train.Inputs([], []), model.training_settings([0]), {}).request(str)


@pytest.mark.parametrize("name", FILES)
def test_every_file_that_it_imports_is_in_the_key_and_no_comment_is(model_with, name):
    before = request_of(model_with({}))
    assert request_of(model_with({name: f"# Why.\n\n{FILES[name]}"})) == before
    assert (request_of(model_with({name: f"{FILES[name]}B = 2\n"})) == before) == ("unused" in name)


def test_so_are_its_libraries_and_prostaflows_layers(model_with):
    request = request_of(model_with({}))
    assert "pyyaml" in request["versions"]
    assert "prostaflow.learning.networks.torch_layers" in request["modules"]
    assert "prostaflow.learning.networks.compact" not in request["modules"]


def test_a_keras_file_gets_what_keras_can_run(model_with):
    model = model_with({"nets/near.py": "from keras import layers\n"})
    assert (model.network.backend, model.training.optimiser, model.network.stack) == ("tensorflow", "adamw", 1)


@pytest.mark.parametrize(
    ("edits", "given", "message"),
    [
        ({"nets/near.py": "A = 1\ndef (\n"}, {}, "m.architecture: .*near.py, line 2"),
        ({}, {"architecture": "nets/gone.py"}, "m.architecture: .*gone.py is no Python file"),
        ({}, {"architecture": "unet"}, "set `recipe` to one of: .*rundo-unet"),
        ({"lab/blocks.py": "", "lab/loss.py": "import blocks"}, {"loss": "lab/loss.py"}, "two different files"),
        ({}, {"loss": "nets/near.py", "cross_entropy": 2}, "cross_entropy: your own `loss`"),
        ({}, {"architecture": None, "options": {"a": 1}}, "options: only your own"),
    ],
)
def test_faults_are_named(model_with, edits, given, message):
    with pytest.raises(UserError, match=message):
        model_with(edits, **given)


def test_options_have_the_types_that_they_look_and_nothing_else_has(tmp_path):
    (tmp_path / "s.yaml").write_text(
        "models: {m: {width: 8, options: {a: [1, 1e-3, .5, true, no, '2', 010], b: {c: null}}}}"
    )
    options = {"a": [1, 0.001, 0.5, True, "no", "2", "010"], "b": {"c": None}}
    assert read_yaml(tmp_path / "s.yaml") == {"models": {"m": {"width": "8", "options": options}}}
