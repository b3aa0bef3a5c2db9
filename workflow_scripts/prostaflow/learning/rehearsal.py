"""One training step of a user's network, in a process of its own, so that its errors show before any job is queued."""

import json
import os
import subprocess
import sys
import sysconfig
import traceback
from collections.abc import Iterable
from math import isfinite
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save

from prostaflow.engine.cluster.frameworks import move_into_environment
from prostaflow.engine.typed import from_json, to_json
from prostaflow.errors import UserError
from prostaflow.learning.engine import Engine, import_framework, open_engine
from prostaflow.learning.models import Description, Model
from prostaflow.learning.own_code import is_installed, is_own_file

_VERDICT = "The rehearsal failed: "


def rehearse(name: str, model: Model) -> None:
    order = [to_json(model.description(seed=[0])), model.training_side, model.first_weights]
    done = subprocess.run(
        [sys.executable, "-P", "-m", __name__, model.network.backend],
        input=json.dumps(order),
        env=os.environ | {"CUDA_VISIBLE_DEVICES": ""},  # a GPU here may be somebody's
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )
    if done.returncode:
        files = " and ".join(filter(None, [model.sources.architecture, model.sources.loss, model.sources.start_from]))
        why = done.stderr.rpartition(_VERDICT)[2].strip() or f"it ended with status {done.returncode}."
        raise UserError(f"models.{name}: a trial step with {files} failed. {why}")


def _rehearse(model: Description, side: int, first_weights: str | None) -> None:
    network, channels, unit = model.network, sum(model.input_channels.values()), 2**model.network.depth
    random, count = np.random.default_rng(0), max(2, network.stack)
    import_framework(network.backend)
    known = set(sys.modules)
    engine = open_engine(model, channels)
    if first_weights:
        engine.load(load_file(first_weights))
    shapes = [(side, side), (model.test_side or model.preparation.size,) * 2]
    if model.preparation.frame == "scan":
        shapes[1] = side + unit, side + 2 * unit
    for shape in shapes:
        _require_logits(engine, random.standard_normal((count, *shape, channels), np.float32), network.outputs, unit)
    engine.start_training(model.training)
    target = np.zeros((count, side, side, network.outputs + 1))
    target[:, : side // 2, :, 0] = target[..., -1] = 1
    inputs = random.standard_normal((count, side, side, channels))
    if not isfinite(loss := float(engine.step(engine.ops.send(inputs), engine.ops.send(target), 1e-4))):
        raise UserError(f"The loss is {loss}.")
    save(engine.weights())
    _require_keyed(sys.modules.keys() - known)


def _require_keyed(modules: Iterable[str]) -> None:
    """Else an edit to one would leave the old results standing."""
    homes = sysconfig.get_path("stdlib"), str(Path(__file__).parents[1])
    for name in sorted(name for name in modules if not name.startswith("_")):  # frameworks generate those
        file = getattr(sys.modules[name], "__dict__", {}).get("__file__") or ""
        if os.path.isfile(file) and not (is_own_file(file) or is_installed(Path(file)) or file.startswith(homes)):
            raise UserError(
                f"It imports {file} by a computed name or path, so no key would cover that file. "
                "Put it beside your own or on PYTHONPATH, and use a plain `import`."
            )


def _require_logits(engine: Engine, inputs: np.ndarray, outputs: int, unit: int) -> None:
    rows, columns = inputs.shape[1:3]
    try:
        found = engine.predict(inputs).shape
    except Exception as error:
        error.add_note(
            f"It was given {rows} x {columns} pixels. A network must take any multiple of 2^`depth`, here {unit}, "
            "and give one array of logits."
        )
        raise
    if found != (*inputs.shape[:3], outputs):
        raise UserError(
            f"For {rows} x {columns} pixels, the network must give `network.outputs` = {outputs} channels of that "
            f"size, with none for the background. It gave {found[-1]} of {' x '.join(map(str, found[1:-1]))}."
        )


def _explained(error: BaseException) -> str:
    if isinstance(error, UserError):
        return str(error)
    own = [frame for frame in traceback.extract_tb(error.__traceback__) if is_own_file(frame.filename)]
    places = "".join(f"\n  {Path(frame.filename).name}, line {frame.lineno}: {frame.line}" for frame in own)
    return f"{places}\n{''.join(traceback.format_exception_only(error))}"


if __name__ == "__main__":
    move_into_environment(sys.argv[1])
    stored, side_px, weights_path = json.load(sys.stdin)
    try:
        _rehearse(from_json(Description, stored), side_px, weights_path)
    except BaseException as failure:
        sys.exit(f"{_VERDICT}{_explained(failure)}")
