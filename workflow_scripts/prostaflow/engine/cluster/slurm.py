"""Asking Slurm's commands."""

import re
import subprocess
from functools import cache
from math import inf

_TIMEOUT_S = 60


def ask(*command: str) -> list[list[str]] | None:
    """Each line's fields, which `|` separates. None where the command is missing or fails."""
    try:
        done = subprocess.run(command, capture_output=True, text=True, check=True, timeout=_TIMEOUT_S)
    except (OSError, subprocess.SubprocessError):
        return None
    return [[field.strip() for field in line.split("|")] for line in done.stdout.splitlines() if "|" in line]


@cache
def time_limit_minutes(partition: str | None) -> float:
    """Of this partition, of the shortest in a list, or else of the default one. Infinite where Slurm tells none."""
    limits = [
        _minutes(fields[1])
        for fields in ask("sinfo", "--all", "--noheader", "--format=%P|%l") or ()
        if (fields[0].rstrip("*") in partition.split(",") if partition else fields[0].endswith("*"))
    ]
    return min(limits, default=inf)


def _minutes(limit: str) -> float:
    found = re.fullmatch(r"(?:(?:(\d+)-)?(\d+):)?(\d+):\d+", limit)
    if not found:
        return inf
    days, hours, minutes = (int(part or 0) for part in found.groups())
    return (24 * days + hours) * 60 + minutes
