"""Run in processes of their own, as a test process has threads and must not be killed."""

import os
import subprocess
import sys

import pytest

from support import wait_for

PROGRAM = """
import os, signal, sys, time
from prostaflow.engine.workers import spread

def work(item):
    if item == "dies":
        os.kill(os.getpid(), signal.SIGKILL)
    os.write(1, b"%d\\n" % os.getpid())
    time.sleep(float(item))
    return item

if __name__ == "__main__":
    print(*spread(work, sys.argv[1:], 2))
"""


@pytest.fixture
def start(tmp_path):
    (tmp_path / "job.py").write_text(PROGRAM)
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return lambda *items: subprocess.Popen([sys.executable, tmp_path / "job.py", *items], **options)


def test_results_keep_their_order_whichever_worker_ends_first(start):
    *workers, results = start("0.5", "0", "0.1").communicate()[0].splitlines()
    assert results == "0.5 0 0.1"
    assert len(set(workers)) == 2


def test_a_killed_worker_is_an_error_with_a_remedy(start):
    assert "Use fewer cores, or more memory" in start("0", "dies").communicate(timeout=30)[1]


def test_workers_end_with_a_killed_job(start):
    with start("100", "100") as job:
        assert len({job.stdout.readline() for _ in range(2)}) == 2
        job.kill()
        os.set_blocking(job.stdout.fileno(), False)
        # The pipe ends only once no process holds it.
        wait_for(lambda: job.stdout.buffer.raw.read(1) == b"", seconds=30)
