"""The cores' arithmetic peak."""

import time

import numpy as np

_SIDE, _ROUNDS = 2048, 10


def peak_operations_a_second() -> float:
    """The best of several large float32 matrix products, in OpenBLAS."""
    matrix, times = np.ones((_SIDE, _SIDE), np.float32), []
    for _ in range(_ROUNDS):
        started = time.perf_counter()
        np.matmul(matrix, matrix)
        times.append(time.perf_counter() - started)
    return 2 * _SIDE**3 / min(times)
