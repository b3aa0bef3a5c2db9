"""The machine's NVIDIA GPUs as their driver lists them, whether or not a framework can use them."""

import os
import subprocess
from dataclasses import dataclass

__keyed__ = False
VISIBLE = "CUDA_VISIBLE_DEVICES"
# Set for a job that was promised a GPU: by the user, who named some, or by a cluster.
MUST_USE_GPU = "PROSTAFLOW_MUST_USE_GPU"
JOBS_PER_GPU = "PROSTAFLOW_JOBS_PER_GPU"
_FIELDS = "index,uuid,name,compute_cap,driver_version,memory.total,memory.free"


@dataclass(frozen=True)
class Gpu:
    selector: str
    """What CUDA_VISIBLE_DEVICES must say to choose it."""
    uuid: str
    name: str
    capability: float
    driver: str
    total_mb: float
    free_mb: float


def named_gpus() -> list[str] | None:
    """The entries of CUDA_VISIBLE_DEVICES; None where it is not set."""
    if VISIBLE not in os.environ:
        return None
    entries = [entry.strip() for entry in os.environ[VISIBLE].split(",")]
    return [entry for entry in entries if entry not in ("", "-1", "NoDevFiles")]


def allowed_gpus() -> list[Gpu]:
    named = named_gpus()
    rows = [] if named == [] else _listed()
    if named is None:
        return [_gpu(row[0], row) for row in rows]
    # A slice of a GPU is not listed, and is described as the first whole one.
    slices = [_gpu(entry, [entry, entry, *rows[0][2:]]) for entry in named if rows and entry.startswith("MIG-")]
    return [_gpu(entry, row) for entry in named for row in rows if _is_named(entry, row)] + slices


def _is_named(entry: str, row: list[str]) -> bool:
    return entry == row[0] or (entry.startswith("GPU-") and row[1].startswith(entry))


def _listed() -> list[list[str]]:
    command = ["nvidia-smi", f"--query-gpu={_FIELDS}", "--format=csv,noheader,nounits"]
    try:
        listing = subprocess.run(command, capture_output=True, text=True, check=True, timeout=60).stdout
    except (OSError, subprocess.SubprocessError):
        return []
    rows = [[cell.strip() for cell in line.split(",")] for line in listing.splitlines()]
    return [row for row in rows if len(row) == len(_FIELDS.split(","))]


def _gpu(selector: str, row: list[str]) -> Gpu:
    _, uuid, name, capability, driver, total_mb, free_mb = row
    return Gpu(selector, uuid, name, _number(capability), driver, _number(total_mb), _number(free_mb))


def _number(cell: str) -> float:
    """0 for `[N/A]`."""
    return float(cell) if cell[:1].isdecimal() else 0.0
