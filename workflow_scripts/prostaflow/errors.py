"""The errors and the one warning that users are meant to see."""

__keyed__ = False
# A run repeats the lines that start so at its end.
CPU_WARNING = "Warning: running on the CPU, as"


class UserError(Exception):
    """Something the user can fix. Shown without a traceback, so the message names the cause and the remedy."""


class RepeatableError(UserError):
    """A failure that the same inputs and settings would only repeat. The store remembers it."""


class UnusableGpuError(UserError):
    """A job was given a GPU that its framework cannot use. Waiting in the queue for another would not help."""
