"""One graph on ONNX Runtime."""

import os
from types import ModuleType

import numpy as np

from prostaflow.learning.devices import thread_count

RUNTIME, GRAPH, INPUT = "onnxruntime", "onnx graph", "slices"


def switch_telemetry_off() -> None:
    """ONNX Runtime reports to its makers unless it is told not to before it loads."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"


def import_runtime() -> ModuleType:
    switch_telemetry_off()
    import onnxruntime

    runtime: ModuleType = onnxruntime
    return runtime


class Session:
    def __init__(self, graph: bytes) -> None:
        runtime = import_runtime()
        options = runtime.SessionOptions()
        options.intra_op_num_threads = thread_count()
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # the caller needs the cores next
        options.enable_mem_pattern = False  # it would keep a plan for each size of scan
        self._session = runtime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])

    def predict(self, inputs: np.ndarray) -> np.ndarray:
        return np.asarray(self._session.run(None, {INPUT: inputs})[0])
