"""What a job was given to compute on."""

import os
from pathlib import Path

from prostaflow.errors import UserError


def thread_count() -> int:
    """Snakemake sets OMP_NUM_THREADS to the job's threads."""
    return int(os.environ.get("OMP_NUM_THREADS") or os.cpu_count() or 1)


def cpu_has_bfloat16() -> bool:
    # Emulated bfloat16 is far slower than float32.
    cpuinfo = Path("/proc/cpuinfo")
    return cpuinfo.exists() and not {"avx512_bf16", "amx_bf16"}.isdisjoint(cpuinfo.read_text().split())


def refuse_unused_gpu(framework: str) -> None:
    """Called when a framework finds no GPU: a job that was given one must not fall back to the CPU."""
    given = os.environ.get("CUDA_VISIBLE_DEVICES", "")
    if given not in ("", "-1", "NoDevFiles"):
        raise UserError(
            f"this job was given a GPU (CUDA_VISIBLE_DEVICES={given}), but {framework} cannot use it. "
            f"Install a CUDA build of {framework} that fits the driver, or set CUDA_VISIBLE_DEVICES= to use the CPU."
        )
