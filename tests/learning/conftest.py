from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import pytest


@pytest.fixture(scope="package")
def on_backend():
    """Call a probe in the one process that has loaded `backend`."""
    pools = {name: ProcessPoolExecutor(1, get_context("spawn")) for name in ("torch", "tensorflow")}
    yield lambda backend, probe, *args, **kwargs: pools[backend].submit(probe, *args, **kwargs).result()
    for pool in pools.values():
        pool.shutdown()


@pytest.fixture
def with_model(on_backend):
    return lambda probe, model, *args, **kwargs: on_backend(model.network.backend, probe, model, *args, **kwargs)
