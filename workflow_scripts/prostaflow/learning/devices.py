"""Threads, device, precision and determinism for each backend."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from prostaflow.learning.gpu_remedies import (
    LEAST_DATA_BYTES,
    announce_unused_gpu,
    has_kernels_for,
    quieten_jax,
    room_for_data,
)
from prostaflow.learning.settings import Network

_FIRST_WITH_BFLOAT16 = 8  # CUDA compute capability


@dataclass(frozen=True)
class Device:
    name: str
    precision: str
    data_bytes: int = LEAST_DATA_BYTES
    """How large a training set may stay on it."""
    unused_gpu: str | None = None
    """Why the CPU is used though the machine has a GPU, with the remedy."""

    @property
    def is_gpu(self) -> bool:
        return self.name != "cpu"


def set_up_device(network: Network, framework: Any) -> Device:
    found = {"tensorflow": _tensorflow, "torch": _torch, "jax": _jax}[network.backend](framework)
    is_mixed = network.precision == "mixed"
    if found:
        name, capability = found
        precision = "bfloat16" if is_mixed and capability >= _FIRST_WITH_BFLOAT16 else "float32"
        return Device(name, precision, room_for_data())
    # On a CPU, JAX also sums in bfloat16, which loses most of a bias's gradient.
    precision = "bfloat16" if is_mixed and _cpu_has_bfloat16() and network.backend != "jax" else "float32"
    return Device("cpu", precision, unused_gpu=announce_unused_gpu(network.backend, framework))


def thread_count() -> int:
    """Snakemake sets OMP_NUM_THREADS to the job's threads."""
    return int(os.environ.get("OMP_NUM_THREADS") or os.cpu_count() or 1)


def _cpu_has_bfloat16() -> bool:
    # Emulated bfloat16 is far slower than float32.
    cpuinfo = Path("/proc/cpuinfo")
    return cpuinfo.exists() and not {"avx512_bf16", "amx_bf16"}.isdisjoint(cpuinfo.read_text().split())


def _tensorflow(tf: Any) -> tuple[str, int] | None:
    """The GPU's name and compute capability, here and below."""
    tf.config.threading.set_intra_op_parallelism_threads(thread_count())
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
    torch.set_num_threads(thread_count())
    # A build with no kernels for the GPU calls it available, and fails at the first one.
    if not torch.cuda.is_available() or not has_kernels_for(
        torch.cuda.get_device_capability(), torch.cuda.get_arch_list()
    ):
        return None
    torch.use_deterministic_algorithms(True)
    torch.utils.deterministic.fill_uninitialized_memory = False  # a launch for each new array, of which none is read
    torch.backends.cudnn.allow_tf32 = False
    return torch.cuda.get_device_name(), torch.cuda.get_device_capability()[0]


def _jax(jax: Any) -> tuple[str, int] | None:
    if "--xla_gpu_deterministic_ops=true" not in (flags := os.environ.get("XLA_FLAGS", "")):
        os.environ["XLA_FLAGS"] = f"{flags} --xla_gpu_deterministic_ops=true".strip()
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    jax.config.update("jax_default_matmul_precision", "highest")  # else its float32 is TF32
    quieten_jax()
    device = jax.devices()[0]
    if device.platform == "cpu":
        return None
    return device.device_kind, int(float(getattr(device, "compute_capability", 0)))
