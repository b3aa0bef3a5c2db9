"""Settings of a whole process that make its memory cheaper."""

import atexit
import ctypes
import gc
import platform

__keyed__ = False
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_MMAP_MAX = -1, -3, -4
_OBJECTS_BETWEEN_COLLECTIONS = 10_000


def keep_freed_memory() -> None:
    """glibc hands large arrays back to the system at once, and getting them again takes a tenth of the time."""
    _set_up_malloc({_M_TRIM_THRESHOLD: 2**30, _M_MMAP_THRESHOLD: 2**25})


def keep_all_freed_memory() -> None:
    """Of arrays past 32 MB too. That suits a training, whose steps ask for the same sizes again and again."""
    _set_up_malloc({_M_TRIM_THRESHOLD: 2**31 - 1, _M_MMAP_MAX: 0})


def _set_up_malloc(values: dict[int, int]) -> None:
    if platform.libc_ver()[0] == "glibc":
        for parameter, value in values.items():
            ctypes.CDLL(None).mallopt(parameter, value)


def collect_garbage_seldom() -> None:
    """A framework's import, and a large study's plan, make millions of objects that last.

    Python would search them again and again, and once more on leaving.
    """
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
