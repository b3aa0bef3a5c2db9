"""A training step of each paper's network at full size, beside a plain float32 loop."""

import time
from collections.abc import Iterator
from dataclasses import replace

from benchmarks.recipes import rundo
from benchmarks.recipes.orders import Order, answer, command, shortened, start_up_seconds, step_seconds, unpack
from benchmarks.recipes.pack import pack
from benchmarks.speed.arithmetic import peak_operations_a_second
from benchmarks.speed.inputs import kept
from benchmarks.speed.measuring import REPOSITORY, WORK, Cost, Row, emptied, measure

from prostaflow.engine.typed import from_json
from prostaflow.learning.costs import step_operations
from prostaflow.learning.models import Description

_RECIPES = (*rundo.RECIPES, "znet/gland", "znet-unet/gland")
_TIMED_STEPS = 2


def rows() -> Iterator[Row | str]:
    packed = kept("arrays", lambda folder: pack(folder / "arrays.zip")) / "arrays.zip"
    orders = unpack(packed, emptied(WORK / "arrays"), "tensorflow")
    step_s, start_up_s, peak = {}, {}, peak_operations_a_second()
    yield f"The cores' peak in float32: {peak / 1e9:.0f} billion operations a second"
    for name in _RECIPES:
        ours, start_up_s[name] = _step("trial", orders[name])
        step_s[name] = ours.seconds
        share = _operations(orders[name]) / ours.seconds / peak
        what = f"A step of `{name.partition('/')[0]}`, at {share:.0%} of that peak"
        yield Row(what, ours, "a plain loop", _step("plain", orders[name])[0])
    yield f"Rundo et al.'s 75 trainings: {rundo.minutes(orders, step_s, start_up_s)}"


def _operations(order: Order) -> int:
    model = from_json(Description, order["settings"])
    return step_operations(model, model.training_side)


def _step(loop: str, order: Order) -> tuple[Cost, float]:
    """And the seconds of start-up."""
    started, order = time.time(), shortened(order, 1 + _TIMED_STEPS, 1) | {"is_timed": True}
    cost = measure(*command(loop, order), cwd=WORK / "arrays", env={"PYTHONPATH": str(REPOSITORY)})
    found = answer(cost.output)
    return replace(cost, seconds=step_seconds(found["ends"], 1)), start_up_seconds(started, found, 1)
