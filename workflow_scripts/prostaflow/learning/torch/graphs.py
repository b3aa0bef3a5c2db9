"""CUDA graphs. A step is hundreds of small kernels, which a GPU runs faster than Python can launch them."""

from collections.abc import Mapping
from typing import Any

import torch

from prostaflow.learning.engine import OfTensors

# In these the libraries choose their kernels and an optimiser makes its state, which a graph must not repeat.
_PLAIN_CALLS = 3


class Replayed:
    """Records the kernels of one call, and from then on replays them. Each call overwrites the last one's result."""

    def __init__(self, function: OfTensors) -> None:
        self._function, self._calls = function, 0

    def __call__(self, tensors: Mapping[str, torch.Tensor]) -> Any:
        self._calls += 1
        if self._calls <= _PLAIN_CALLS:
            return self._function(tensors)
        if self._calls == _PLAIN_CALLS + 1:
            self._graph, self._inputs = torch.cuda.CUDAGraph(), tensors
            with torch.cuda.graph(self._graph):
                self._result = self._function(tensors)
        for name, tensor in tensors.items():
            if tensor is not self._inputs[name]:
                self._inputs[name].copy_(tensor)
        self._graph.replay()
        return self._result
