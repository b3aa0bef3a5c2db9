"""A setting of the C library that speeds up work on arrays."""

import ctypes
import platform

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def keep_freed_memory() -> None:
    """glibc hands large arrays back to the system at once, and getting them again takes a tenth of the time."""
    if platform.libc_ver()[0] == "glibc":
        for parameter, size in ((_M_TRIM_THRESHOLD, 2**30), (_M_MMAP_THRESHOLD, 2**25)):
            ctypes.CDLL(None).mallopt(parameter, size)
