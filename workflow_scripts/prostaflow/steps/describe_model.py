"""model.json: all that it takes, beside the weights, to use a model."""

import json
from pathlib import Path
from typing import Any

FORMAT = 1


def run(inputs: dict[str, Path], settings: dict[str, Any], out: Path) -> None:
    (out / "model.json").write_text(json.dumps({"format": FORMAT, **settings}, indent=1, sort_keys=True) + "\n")
