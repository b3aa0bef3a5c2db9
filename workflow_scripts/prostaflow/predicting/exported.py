"""The folder that `export-model` writes: a graph for each network, and an index that says how to use them."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from prostaflow.engine.files import digest_file, write_json
from prostaflow.engine.typed import from_json, to_json
from prostaflow.errors import UserError
from prostaflow.imaging.tasks import Task
from prostaflow.learning.model_folder import SavedNetwork, not_whole
from prostaflow.learning.models import Description

INDEX, _FORMAT = "exported.json", 1


@dataclass(frozen=True)
class Entry:
    description: Description
    digest: str
    """Of its graph."""


def graph_file(folder: Path, fold: int, task: str) -> Path:
    return folder / f"fold{fold}-{task}.onnx"


def write_index(folder: Path, folds: Sequence[Sequence[Description]]) -> None:
    entries = [
        [Entry(each, digest_file(graph_file(folder, fold, each.task))) for each in networks]
        for fold, networks in enumerate(folds)
    ]
    write_json(folder / INDEX, {"format": _FORMAT, "folds": to_json(entries)})


def read_export(folder: Path) -> list[dict[Task, SavedNetwork]]:
    try:
        index = json.loads((folder / INDEX).read_bytes())
        if index["format"] > _FORMAT:
            raise UserError(f"{folder} was written by a newer prostaflow. Upgrade to use it.")
        folds = [
            [_network(folder, fold, from_json(Entry, each)) for each in entries]
            for fold, entries in enumerate(index["folds"])
        ]
        if not (folds and all(folds)):
            raise ValueError("it lists no network")
        return [{network.task: network for network in networks} for networks in folds]
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise not_whole(folder, error) from error


def _network(folder: Path, fold: int, entry: Entry) -> SavedNetwork:
    graph = graph_file(folder, fold, entry.description.task)
    if digest_file(graph) != entry.digest:
        raise ValueError(f"{graph.name} has changed")
    return SavedNetwork(entry.description, graph)
