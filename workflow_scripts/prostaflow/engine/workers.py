"""A job's cases on its cores. In processes, as reading DICOM holds Python's lock and ITK is not thread-safe."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence

from prostaflow.allocator import keep_freed_memory
from prostaflow.errors import UserError

_LARGEST_CHUNK = 8


def spread[Item, Result](function: Callable[[Item], Result], items: Sequence[Item], cores: int) -> list[Result]:
    return list(spread_lazily(function, items, cores))


def spread_lazily[Item, Result](
    function: Callable[[Item], Result], items: Sequence[Item], cores: int
) -> Iterator[Result]:
    """In the items' order, each as soon as it is there."""
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # each worker has one core
    if min(cores, len(items)) <= 1:
        keep_freed_memory()
        yield from map(function, items)
        return
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor  # most jobs are spared this import
    from multiprocessing import get_context

    try:
        with ProcessPoolExecutor(min(cores, len(items)), get_context("fork"), _start_worker) as pool:
            yield from pool.map(function, items, chunksize=min(_LARGEST_CHUNK, 1 + len(items) // (100 * cores)))
    except BrokenProcessPool as error:
        raise UserError("a worker was killed, perhaps for lack of memory. Use fewer cores, or more memory.") from error


def _start_worker() -> None:
    keep_freed_memory()
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """Else the worker of a killed job would wait for ever."""
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)
