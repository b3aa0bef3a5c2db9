"""A trained network to a graph. Keras networks go through their PyTorch backend, so one exporter serves all."""

import logging
import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from prostaflow.learning.engine import open_engine
from prostaflow.learning.inference import BATCH_SIZE
from prostaflow.learning.loss import activated
from prostaflow.learning.models import Description
from prostaflow.learning.onnx.running import INPUT


def to_graph(model: Description, weights: Mapping[str, np.ndarray]) -> bytes:
    """It gives probabilities for a batch, both as [slice, row, column, channel]."""
    network, channels = replace(model.network, backend="torch", precision="float32"), sum(model.input_channels.values())
    engine: Any = open_engine(replace(model, network=network), channels)
    engine.load(weights)
    import torch  # only now that the engine has set its variables

    class Probabilities(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.model = engine.model

        def forward(self, slices: torch.Tensor) -> Any:
            return activated(engine.ops, engine.logits(slices), network)

    # Each axis that may vary makes the export much slower, so only those do that must.
    unit, varying = 2**network.depth, {0: torch.export.Dim.AUTO} if network.stack > 1 else {}
    if model.preparation.frame == "scan" and not model.test_side:
        rows, columns = 3 * unit, 5 * unit
        varying |= {1: torch.export.Dim.AUTO, 2: torch.export.Dim.AUTO}
    else:
        rows = columns = -(-(model.test_side or model.preparation.size) // unit) * unit
    example = torch.zeros(BATCH_SIZE, rows, columns, channels)
    logging.disable(logging.WARNING)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            Probabilities().eval(),
            (example,),
            input_names=[INPUT],
            dynamic_shapes=[varying],
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    graph = program.model_proto
    for node in graph.graph.node:
        del node.metadata_props[:]  # stack traces, with this machine's paths
    return bytes(graph.SerializeToString())
