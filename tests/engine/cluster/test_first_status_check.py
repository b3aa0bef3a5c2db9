import asyncio
from types import SimpleNamespace

from prostaflow.engine.snakemake_internals import _check_active_jobs


def test_it_needs_nothing_that_the_executor_sets_after_starting_its_thread():
    settings = SimpleNamespace(status_command=None, init_seconds_before_status_checks=10)
    executor = SimpleNamespace(
        workflow=SimpleNamespace(executor_settings=settings), next_seconds_between_status_checks=1
    )

    async def still_active():
        return [job async for job in _check_active_jobs(executor, [], verdict=None, watcher_of=None)]

    assert (asyncio.run(still_active()), executor.next_seconds_between_status_checks) == ([], 10)
