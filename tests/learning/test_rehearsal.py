import pytest

from prostaflow.errors import UserError
from prostaflow.imaging.tasks import GLAND
from prostaflow.learning.rehearsal import rehearse
from prostaflow.study.models import resolve_model

START = "import torch\nfrom torch import nn\n\ndef build(network, channels):\n"
ODD = """
    class Odd(nn.Module):
        def __init__(self):
            super().__init__()
            self.used = nn.ModuleList(nn.Conv2d(channels, channels, 1) for _ in range(3))
            self.unused, self.solid = nn.Conv2d(1, 1, 1), nn.Conv3d(1, 1, 1)
            self.last = nn.Conv2d(channels, 1, 1)
            self.used[1].requires_grad_(False)

        def forward(self, x):
            for layer in self.used:
                x = layer(x)
            return self.last(x.view(len(x), -1).view(x.shape))

    return Odd()
"""


def rehearsed(folder, body):
    (folder / "mine.py").write_text(START + body)
    rehearse("m", resolve_model("m", {"recipe": "compact", "architecture": "mine.py", "size": 32}, GLAND, folder))
    return True


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("    return nn.Conv(channels, 1)", "mine.py, line 5: return nn.Conv.*\nAttributeError"),
        ("    return nn.Conv2d(channels, 2, 1)", "`network.outputs` = 1 .* It gave 2 of 32 x 32"),
    ],
)
def test_an_error_names_the_model_and_the_line_or_the_remedy(tmp_path, body, message):
    with pytest.raises(UserError, match=f"(?s)models.m: .*{message}"):
        rehearsed(tmp_path, body)


def test_a_file_that_no_key_would_cover_is_refused(tmp_path):
    (tmp_path / "lab").mkdir()
    (tmp_path / "lab/hidden.py").write_text("SIDE = 1")
    body = f"    import sys\n    sys.path.append('{tmp_path}/lab')\n    import hidden\n"
    body += "    return nn.Conv2d(channels, 1, 1)"
    with pytest.raises(UserError, match=r"lab/hidden\.py by a computed name or path"):
        rehearsed(tmp_path, body)


def test_frozen_unused_and_3d_layers_and_views_are_no_error(tmp_path):
    assert rehearsed(tmp_path, ODD)
