"""One short training in a process of its own, through the pipeline's loop or a plain one.

It reads an order from its argument, works in the unpacked arrays' folder, and prints what it found as its last line.
"""

import hashlib
import json
import signal
import sys
from pathlib import Path
from typing import Any

import numpy as np
from benchmarks.recipes.turns import Clock
from safetensors.numpy import load_file, save

from prostaflow.allocator import keep_freed_memory
from prostaflow.engine.step import from_roles
from prostaflow.engine.typed import from_json
from prostaflow.errors import UserError
from prostaflow.learning.checkpoints import Checkpoints
from prostaflow.learning.engine import Engine
from prostaflow.learning.inference import predict_arrays
from prostaflow.learning.models import Description
from prostaflow.learning.training import train
from prostaflow.steps.train import Inputs, set_up


def run(order: dict[str, Any]) -> dict[str, Any]:
    """`ends` has the clock at the end of each epoch, when the loop has waited for the device."""
    keep_freed_memory()
    clock = Clock() if order.get("is_timed") else None
    model = from_json(Description, order["settings"])
    engine, batches, schedule = set_up(from_roles(Inputs, order["inputs"]), model)
    steps = []

    def on_step(done: int, _: float | None) -> None:
        steps.append(done)
        if clock and done % schedule.steps_per_epoch == 0:
            clock.end_epoch()
        if done == order.get("stop_after"):
            signal.raise_signal(signal.SIGTERM)

    try:
        losses = train(engine, batches, schedule, Checkpoints(Path(order["checkpoint"])), on_step)
    except UserError:
        if "stop_after" not in order:
            raise
        return {}
    found = {
        "steps": len(steps),
        "losses": losses,
        "device": f"{engine.device.name}, {engine.device.precision}",
    }
    found["weights"] = hashlib.sha256(save(engine.weights())).hexdigest()
    if clock:
        found |= {"ready": clock.ready, "ends": clock.ends}
    return found | ({"dsc_pct": _held_out_dsc_pct(engine, model, order)} if order.get("is_scored") else {})


def _held_out_dsc_pct(engine: Engine, model: Description, order: dict[str, Any]) -> float:
    """In the network's frame, with no post-processing. Not by `scoring`, whose imports a GPU node may lack."""
    scores = []
    for inputs, target in order["tests"]:
        true, counted = np.moveaxis(np.load(target) > 0.5, -1, 0)
        found = (predict_arrays(engine, load_file(inputs), model) > 0.5) & counted
        scores.append(200 * (found & true).sum() / (found.sum() + true.sum()))
    return float(np.mean(scores))


if __name__ == "__main__":
    print(json.dumps(run(json.loads(sys.argv[1]))))
