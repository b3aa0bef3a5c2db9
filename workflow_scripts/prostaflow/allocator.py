"""Settings of a whole process that make its memory cheaper."""

import atexit
import ctypes
import gc
import platform

__keyed__ = False
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_OBJECTS_BETWEEN_COLLECTIONS = 10_000


def keep_freed_memory() -> None:
    """glibc hands large arrays back to the system at once, and getting them again takes a tenth of the time."""
    if platform.libc_ver()[0] == "glibc":
        for parameter, size in ((_M_TRIM_THRESHOLD, 2**30), (_M_MMAP_THRESHOLD, 2**25)):
            ctypes.CDLL(None).mallopt(parameter, size)


def collect_garbage_seldom() -> None:
    """A framework's import, and a large study's plan, make millions of objects that last.

    Python would search them again and again, and once more on leaving.
    """
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
