"""Whether a framework can use the GPU, how much of it is free, and which build would do where this one does not."""

import logging
import os
import sys
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path
from typing import Any

from prostaflow.engine.cluster.nvidia import JOBS_PER_GPU, MUST_USE_GPU, VISIBLE, Gpu, allowed_gpus, named_gpus
from prostaflow.errors import CPU_WARNING, UnusableGpuError

__keyed__ = False
LEAST_DATA_BYTES = 2**31
# The first driver for each CUDA release. PyTorch's CUDA 13 builds start at compute capability 7.5, and its 12.6 build
# ends at 9.0.
_FIRST_DRIVER = {12: 525, 13: 580}
_OLDEST_FOR_CUDA_13, _NEWEST_FOR_CUDA_12_6 = 7.5, 9.0


def has_kernels_for(capability: tuple[int, int], architectures: Sequence[str]) -> bool:
    """`sm_86` runs on 8.6 and later of its generation, and `compute_90` on all from 9.0. No list tells nothing."""
    for architecture in architectures:
        kind, _, number = architecture.rstrip("af").partition("_")
        if kind not in ("sm", "compute"):  # AMD's
            return True
        built_for = divmod(int(number), 10)
        if built_for <= capability and (kind == "compute" or built_for[0] == capability[0]):
            return True
    return not architectures


def remedy(backend: str, gpu: Gpu | None, cuda_build: str | None = None) -> str:
    """`gpu` is None where the driver lists none. `cuda_build` is PyTorch's, such as 13.0."""
    driver = int(gpu.driver.partition(".")[0]) if gpu else 0
    if gpu and driver < _FIRST_DRIVER[12]:
        return f"Driver {gpu.driver} is too old for any build. Update it to {_FIRST_DRIVER[13]} or later."
    if backend != "torch" and not _is_installed("nvidia-cudnn-cu12"):
        return f"It has no CUDA libraries. Run `prostaflow install {backend}`, or add `--sdm conda`."
    installed = f"for CUDA {cuda_build}" if cuda_build else "for the CPU alone"
    if gpu is None:
        build = f" This PyTorch is built {installed}." if backend == "torch" else ""
        return f"nvidia-smi lists no GPU here, so check the NVIDIA driver.{build}"
    if backend != "torch":
        return f"Its CUDA libraries did not load. With TF_CPP_MIN_LOG_LEVEL=0, {backend} says why."
    if gpu.capability > _NEWEST_FOR_CUDA_12_6 and driver < _FIRST_DRIVER[13]:
        return f"This GPU needs CUDA 13, and so driver {_FIRST_DRIVER[13]} or later in place of {gpu.driver}."
    suits_13 = gpu.capability >= _OLDEST_FOR_CUDA_13 and driver >= _FIRST_DRIVER[13]
    return (
        f"This PyTorch is built {installed}. Compute capability {gpu.capability} with driver {gpu.driver} needs its "
        f"{'cu130' if suits_13 else 'cu126'} build: see 'GPUs and drivers' in docs/cluster.md."
    )


def room_for_data() -> int:
    """A third of this job's share of what is free; the network has the rest."""
    gpus = allowed_gpus()
    if not gpus or gpus[0].selector.startswith("MIG-"):
        return LEAST_DATA_BYTES
    return int(gpus[0].free_mb * 2**20 / 3 / int(os.environ.get(JOBS_PER_GPU, 1))) or LEAST_DATA_BYTES


def announce_unused_gpu(backend: str, framework: Any) -> str | None:
    gpus, named, must_use_gpu = allowed_gpus(), named_gpus(), bool(os.environ.get(MUST_USE_GPU))
    if gpus or named or (named is None and any(Path("/dev").glob("nvidia[0-9]*"))):
        cure = remedy(backend, gpus[0] if gpus else None, framework.version.cuda if backend == "torch" else None)
        problem = f"{backend} cannot use {f'the {gpus[0].name}' if gpus else 'the GPU'}. {cure}"
        if must_use_gpu:
            raise UnusableGpuError(
                f"this job was given a GPU, but {problem} To use the CPU, set {VISIBLE} to an empty value, or on "
                "Slurm `gpu_type: none`."
            )
    elif must_use_gpu:
        problem = (
            "the job asked for a GPU and its node shows none. Check the profile's `gpu_partition` and `gpu_type`, or "
            "set `gpu_type: none`."
        )
    else:
        return None
    print(f"{CPU_WARNING} {problem}", file=sys.stderr, flush=True)
    return problem


def quieten_jax() -> None:
    """Its CUDA plugin logs a traceback on a machine that has no GPU."""
    if not allowed_gpus():
        logging.getLogger("jax").setLevel(logging.CRITICAL)


def _is_installed(distribution: str) -> bool:
    return any(metadata.distributions(name=distribution))
