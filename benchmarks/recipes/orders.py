"""The packed trials, and commands that run one with other settings."""

import json
import sys
from itertools import pairwise
from pathlib import Path
from statistics import median_high
from typing import Any
from zipfile import ZipFile

INDEX = "trials.json"
Order = dict[str, Any]


def unpack(archive: Path, folder: Path, keras_backend: str) -> dict[str, Order]:
    """Each recipe and task's order, whose paths start from `folder`."""
    with ZipFile(archive) as packed:
        packed.extractall(folder)
    orders: dict[str, Order] = json.loads((folder / INDEX).read_bytes())
    return {
        name: changed(order, "network", backend=keras_backend) if "keras" in order["settings"]["engine"] else order
        for name, order in orders.items()
    }


def changed(order: Order, group: str, **settings: Any) -> Order:
    return order | {"settings": order["settings"] | {group: order["settings"][group] | settings}}


def shortened(order: Order, epochs: int, steps: int) -> Order:
    """The rate drops at the same shares of the whole as in the recipe."""
    usual = order["settings"]["training"]
    drops = [round(epoch * epochs / usual["epochs"]) for epoch in usual["drop_epochs"]]
    return changed(order, "training", epochs=epochs, steps_per_epoch=steps, drop_epochs=drops)


def command(loop: str, order: Order) -> list[str]:
    """`loop` is `trial` or `plain`."""
    return [sys.executable, "-m", f"benchmarks.recipes.{loop}", json.dumps({"checkpoint": "checkpoint"} | order)]


def answer(output: str) -> dict[str, Any]:
    found: dict[str, Any] = json.loads(output.splitlines()[-1])
    return found


def step_seconds(ends: list[float], steps: int) -> float:
    """The median epoch's, without the first, which holds the start-up."""
    return median_high(later - earlier for earlier, later in pairwise(ends)) / steps


def start_up_seconds(started: float, found: dict[str, Any], steps: int) -> float:
    return float(found["ready"] - started - steps * step_seconds(found["ends"], steps))
