"""Threads, devices and determinism for each Keras backend: the only Keras code that is not backend-neutral."""

import os
from importlib import import_module
from typing import Any

from prostaflow.learning.devices import cpu_has_bfloat16, refuse_unused_gpu, thread_count

_FIRST_WITH_BFLOAT16 = 8  # CUDA compute capability


def set_up_backend(backend: str) -> tuple[str, bool]:
    """Give the device's name, and whether it computes in bfloat16."""
    # Imported by name, so that a key covers only the backend in use.
    gpu = {"tensorflow": _tensorflow, "torch": _torch, "jax": _jax}[backend](import_module(backend))
    if gpu is None:
        refuse_unused_gpu(backend)
        return "cpu", cpu_has_bfloat16()
    name, capability = gpu
    return name, capability >= _FIRST_WITH_BFLOAT16


def _tensorflow(tf: Any) -> tuple[str, int] | None:
    tf.config.threading.set_intra_op_parallelism_threads(thread_count())
    tf.config.threading.set_inter_op_parallelism_threads(1)
    tf.config.experimental.enable_op_determinism()
    tf.config.experimental.enable_tensor_float_32_execution(False)
    gpus = tf.config.list_physical_devices("GPU")
    for gpu in gpus:
        tf.config.experimental.set_memory_growth(gpu, True)  # jobs may share a GPU
    if not gpus:
        return None
    details = tf.config.experimental.get_device_details(gpus[0])
    return details.get("device_name", "gpu"), details.get("compute_capability", (0,))[0]


def _torch(torch: Any) -> tuple[str, int] | None:
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    torch.set_num_threads(thread_count())
    if not torch.cuda.is_available():
        return None
    torch.use_deterministic_algorithms(True)
    return torch.cuda.get_device_name(), torch.cuda.get_device_capability()[0]


def _jax(jax: Any) -> tuple[str, int] | None:
    os.environ.setdefault("XLA_FLAGS", "--xla_gpu_deterministic_ops=true")
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    device = jax.devices()[0]
    return None if device.platform == "cpu" else (device.device_kind, int(float(device.compute_capability)))
