"""A training step of each paper's network at full size, beside a plain float32 loop."""

import time
from collections.abc import Iterator
from dataclasses import replace

from benchmarks.recipes import rundo
from benchmarks.recipes.orders import Order, answer, command, shortened, start_up_seconds, step_seconds, unpack
from benchmarks.recipes.pack import pack
from benchmarks.speed.measuring import REPOSITORY, WORK, Cost, Row, emptied, measure

_RECIPES = (*rundo.RECIPES, "znet/gland", "znet-unet/gland")
_TIMED_STEPS = 3


def rows() -> Iterator[Row | str]:
    pack(WORK / "arrays.zip")
    orders = unpack(WORK / "arrays.zip", emptied(WORK / "arrays"), "tensorflow")
    step_s, start_up_s = {}, {}
    for name in _RECIPES:
        ours, start_up_s[name] = _step("trial", orders[name])
        step_s[name] = ours.seconds
        yield Row(f"A step of `{name.partition('/')[0]}`", ours, "a plain loop", _step("plain", orders[name])[0])
    yield f"Rundo et al.'s 75 trainings: {rundo.minutes(orders, step_s, start_up_s)}"


def _step(loop: str, order: Order) -> tuple[Cost, float]:
    """And the seconds of start-up."""
    started, order = time.time(), shortened(order, 1 + _TIMED_STEPS, 1) | {"is_timed": True}
    cost = measure(*command(loop, order), cwd=WORK / "arrays", env={"PYTHONPATH": str(REPOSITORY)})
    found = answer(cost.output)
    return replace(cost, seconds=step_seconds(found["ends"], 1)), start_up_seconds(started, found, 1)
