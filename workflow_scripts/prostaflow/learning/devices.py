"""Threads, device, precision and determinism for each backend."""

import os
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

from prostaflow.allocator import keep_freed_memory
from prostaflow.errors import UserError
from prostaflow.learning.settings import Network

_FIRST_WITH_BFLOAT16 = 8  # CUDA compute capability


@dataclass(frozen=True)
class Device:
    name: str
    precision: str


def set_up_device(network: Network) -> Device:
    keep_freed_memory()
    # Imported by name, so that a key covers only the backend in use.
    gpu = {"tensorflow": _tensorflow, "torch": _torch, "jax": _jax}[network.backend](import_module(network.backend))
    if gpu is None:
        _refuse_unused_gpu(network.backend)
    # On a CPU, JAX also sums in bfloat16, which loses most of a bias's gradient.
    suits_cpu = _cpu_has_bfloat16() and network.backend != "jax"
    name, has_bfloat16 = (gpu[0], gpu[1] >= _FIRST_WITH_BFLOAT16) if gpu else ("cpu", suits_cpu)
    return Device(name, "bfloat16" if network.precision == "mixed" and has_bfloat16 else "float32")


def _thread_count() -> int:
    """Snakemake sets OMP_NUM_THREADS to the job's threads."""
    return int(os.environ.get("OMP_NUM_THREADS") or os.cpu_count() or 1)


def _cpu_has_bfloat16() -> bool:
    # Emulated bfloat16 is far slower than float32.
    cpuinfo = Path("/proc/cpuinfo")
    return cpuinfo.exists() and not {"avx512_bf16", "amx_bf16"}.isdisjoint(cpuinfo.read_text().split())


def _refuse_unused_gpu(backend: str) -> None:
    given = os.environ.get("CUDA_VISIBLE_DEVICES", "")
    if given not in ("", "-1", "NoDevFiles"):
        raise UserError(
            f"this job was given a GPU (CUDA_VISIBLE_DEVICES={given}), but {backend} cannot use it. "
            f"Install a CUDA build of {backend} that fits the driver, or set CUDA_VISIBLE_DEVICES= to use the CPU."
        )


def _tensorflow(tf: Any) -> tuple[str, int] | None:
    """The GPU's name and compute capability, here and below."""
    tf.config.threading.set_intra_op_parallelism_threads(_thread_count())
    tf.config.threading.set_inter_op_parallelism_threads(1)
    tf.config.experimental.enable_op_determinism()
    tf.config.experimental.enable_tensor_float_32_execution(False)  # so that `precision: float32` means it
    gpus = tf.config.list_physical_devices("GPU")
    for gpu in gpus:
        tf.config.experimental.set_memory_growth(gpu, True)  # jobs may share a GPU
    if not gpus:
        return None
    details = tf.config.experimental.get_device_details(gpus[0])
    return details.get("device_name", "gpu"), details.get("compute_capability", (0,))[0]


def _torch(torch: Any) -> tuple[str, int] | None:
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")  # cuBLAS is deterministic only with this
    torch.set_num_threads(_thread_count())
    if not torch.cuda.is_available():
        return None
    torch.use_deterministic_algorithms(True)
    torch.backends.cudnn.allow_tf32 = False
    return torch.cuda.get_device_name(), torch.cuda.get_device_capability()[0]


def _jax(jax: Any) -> tuple[str, int] | None:
    os.environ.setdefault("XLA_FLAGS", "--xla_gpu_deterministic_ops=true")
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    device = jax.devices()[0]
    return None if device.platform == "cpu" else (device.device_kind, int(float(device.compute_capability)))
