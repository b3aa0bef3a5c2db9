"""What a user must see of a job's log."""

import re

from prostaflow.errors import CPU_WARNING

_NOTICE = re.compile(
    rf"^(?:{CPU_WARNING}|Set aside in |The checkpoint is damaged|.*: not kept, as |.* from the store; ).*(?=\n)",
    re.MULTILINE,
)
_RESUMED = re.compile(r"^Resuming after step [\d,]+(?=\n)", re.MULTILINE)
_MOST_ERROR_LINES, _LAST_LINES = 20, 6


def notices(job: str, printed: str) -> list[str]:
    return _NOTICE.findall(printed) + [f"{job}: {line.lower()}" for line in _RESUMED.findall(printed)]


def own_error(printed: str) -> list[str]:
    """The lines of a `UserError`, which name the case and the remedy."""
    lines = f"\n{printed}".partition("\nError: ")[2].splitlines()
    if len(lines) > _MOST_ERROR_LINES:
        lines[_MOST_ERROR_LINES:] = [f"and {len(lines) - _MOST_ERROR_LINES:,} more lines, which are in the log"]
    return lines


def cause(printed: str, slurms_reason: str) -> list[str]:
    reason = slurms_reason.splitlines()
    if error := own_error(printed):
        return error + reason
    if "Traceback" in printed:
        return printed.splitlines()[-_LAST_LINES:] + reason
    return reason or [
        "It ended without an error message, as when it is killed from outside or for lack of memory. Its last lines:",
        *printed.splitlines()[-_LAST_LINES:],
    ]
