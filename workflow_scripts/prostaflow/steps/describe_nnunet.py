"""An nnU-Net's model.json."""

from pathlib import Path

from prostaflow.engine.step import Nothing, Size, Step
from prostaflow.engine.typed import to_json
from prostaflow.learning.nnunet.settings import NnUnetDescription
from prostaflow.steps.describe_model import write_description


def run(inputs: Nothing, settings: NnUnetDescription, out: Path) -> None:
    write_description(to_json(settings), out)


STEP = Step("describe_nnunet", run, size=lambda inputs, settings, machine: Size(0, 0))
