"""The cores' arithmetic peak, and how much of it a training step needs. PyTorch's Keras backend counts for both."""

import json
import sys
import time

import numpy as np
from benchmarks.recipes.orders import Order, changed

from prostaflow.engine.step import from_roles
from prostaflow.engine.typed import from_json
from prostaflow.learning.models import Description
from prostaflow.steps.train import Inputs, set_up

_SIDE, _ROUNDS = 2048, 10


def peak_operations_a_second() -> float:
    """The best of several large float32 matrix products, in OpenBLAS."""
    matrix, times = np.ones((_SIDE, _SIDE), np.float32), []
    for _ in range(_ROUNDS):
        started = time.perf_counter()
        np.matmul(matrix, matrix)
        times.append(time.perf_counter() - started)
    return 2 * _SIDE**3 / min(times)


def step_operations(order: Order) -> int:
    """Of the convolutions, forwards and backwards. One step on two slices stands for the batch."""
    batch_size = order["settings"]["training"]["batch_size"]
    order = changed(changed(order, "network", backend="torch"), "training", batch_size=2)
    model = from_json(Description, order["settings"])
    engine, batches, schedule = set_up(from_roles(Inputs, order["inputs"]), model)
    from torch.utils.flop_counter import FlopCounterMode  # only now that the engine has set its variables

    engine.start_training(model.training)
    batch = batches.make(schedule.slices(0), schedule.augmentation_random(0))
    with FlopCounterMode(display=False) as counter:
        engine.step(*batch, schedule.learning_rate(0))
    return int(counter.get_total_flops() * batch_size // 2)


if __name__ == "__main__":
    print(json.dumps({name: step_operations(order) for name, order in json.loads(sys.argv[1]).items()}))
