"""Giving a job its GPU. A cluster has chosen one; on a workstation, the job waits for one that has room."""

import fcntl
import os
import tempfile
import time
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from prostaflow.engine.cluster.nvidia import JOBS_PER_GPU, MUST_USE_GPU, VISIBLE, allowed_gpus, named_gpus
from prostaflow.errors import UserError

# What the scheduler tells the jobs that it submits to a cluster.
CLUSTER_GPUS, GIVEN, NONE = "PROSTAFLOW_CLUSTER_GPUS", "given", "none"
# A GPU on which other programs leave less than this, and less than half, is full.
_LEAST_FREE_MB = 8000
_POLL_S = 1


@dataclass(frozen=True)
class _Slot:
    selector: str
    lock_name: str


def take_gpu(wants_gpu: bool) -> None:
    """Before a framework loads. The GPU is this process's until it ends."""
    cluster = os.environ.get(CLUSTER_GPUS)
    if not wants_gpu or cluster == NONE:
        os.environ[VISIBLE] = ""  # a node may show GPUs that are other jobs'
        return
    if cluster == GIVEN or named_gpus():
        os.environ[MUST_USE_GPU] = "1"
    if cluster is None and local_slots():
        os.environ.setdefault("CUDA_DEVICE_ORDER", "PCI_BUS_ID")  # so that its numbers are nvidia-smi's
        os.environ[VISIBLE] = _wait_for_slot().selector


@cache
def local_slots() -> list[_Slot]:
    """One place for a job on each allowed GPU, then a second on each, and so on."""
    uuids = {gpu.selector: gpu.uuid for gpu in allowed_gpus()}
    return [
        _Slot(selector, f"{uuids.get(selector, selector).replace('/', '-')}.{place}")
        for place in range(_jobs_per_gpu())
        for selector in named_gpus() or uuids
    ]


def _jobs_per_gpu() -> int:
    given = os.environ.get(JOBS_PER_GPU, "1")
    if not given.isdecimal() or not 1 <= int(given) <= 64:
        raise UserError(f"{JOBS_PER_GPU} is {given!r}. Give a whole number from 1 to 64.")
    return int(given)


def _wait_for_slot() -> _Slot:
    """The locks are the user's and the machine's, so that two studies do not meet on one GPU."""
    folder = Path(tempfile.gettempdir(), f"prostaflow-gpus-{os.getuid()}")
    folder.mkdir(exist_ok=True)
    has_waited = False
    while True:
        full = {gpu.selector for gpu in allowed_gpus() if gpu.free_mb < min(_LEAST_FREE_MB, gpu.total_mb / 2)}
        for slot in local_slots():
            if slot.selector not in full and _lock_for_life(folder / slot.lock_name):
                return slot
        if not has_waited:
            print(f"Waiting for a GPU with room. {VISIBLE} says which may be used.", flush=True)
        has_waited = True
        time.sleep(_POLL_S)


def _lock_for_life(path: Path) -> bool:
    descriptor = os.open(path, os.O_CREAT | os.O_WRONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(descriptor)
        return False
    return True
