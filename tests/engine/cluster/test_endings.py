"""How jobs end, from what stand-ins for squeue and sacct say. tests/slow runs whole studies."""

import pytest

from prostaflow.engine.cluster.endings import Watcher
from support import write_program


@pytest.fixture
def poll(tmp_path, monkeypatch):
    now = [0]
    watcher = Watcher("run", clock=lambda: now[0])

    def run(squeue, sacct, at_s=0):
        """Each is what the command says of job 7; None if it fails."""
        now[0] = at_s
        for name, says in (("squeue", squeue), ("sacct", sacct)):
            source = "raise SystemExit(1)" if says is None else f"print({says and f'7|{says}'!r})"
            monkeypatch.setenv("PATH", write_program(tmp_path, name, source))
        write_program(tmp_path, "scancel", f"open({str(tmp_path / 'cancelled')!r}, 'w')")
        ending = watcher.endings(["7"]).get("7")
        return ending and ending.state

    return run


@pytest.mark.parametrize(
    "state",
    ["COMPLETED", "BOOT_FAIL", "CANCELLED", "DEADLINE", "FAILED", "NODE_FAIL", "OUT_OF_MEMORY", "PREEMPTED", "TIMEOUT"],
)
def test_each_final_state_ends_a_job_whichever_command_tells_it(poll, state):
    assert [poll(f"{state}|None", None), poll("", state), poll(None, state)] == [state] * 3


def test_sacct_names_who_cancelled(poll):
    assert poll("", "CANCELLED by 1000") == "CANCELLED"


@pytest.mark.parametrize(
    "waiting",
    [
        "PENDING|Priority",
        "PENDING|QOSMaxJobsPerUserLimit",
        "PENDING|JobHeldUser",
        "RUNNING|None",
        "COMPLETING|None",
        "SUSPENDED|None",
    ],
)
def test_a_job_in_the_queue_is_waited_for_whatever_the_accounts_say(poll, tmp_path, waiting):
    assert poll(waiting, "PREEMPTED", at_s=10**6) is None
    assert not (tmp_path / "cancelled").exists()


@pytest.mark.parametrize(
    ("stuck", "state"),
    [
        ("PENDING|PartitionTimeLimit", "NEVER_STARTS"),
        ("PENDING|QOSMaxWallDurationPerJobLimit", "NEVER_STARTS"),
        ("PENDING|launch failed requeued held", "HELD"),
        ("SPECIAL_EXIT|JobHeldUser", "HELD"),
    ],
)
def test_a_job_that_would_wait_for_ever_is_cancelled(poll, tmp_path, stuck, state):
    assert poll(stuck, "PENDING") == state
    assert (tmp_path / "cancelled").exists()


@pytest.mark.parametrize(("sacct", "patience_s"), [(None, 30), ("", 30), ("RUNNING", 600)])
def test_a_job_that_slurm_has_forgotten_ends_after_a_while(poll, sacct, patience_s):
    assert [poll("", sacct, at_s) for at_s in (0, patience_s - 1, patience_s)] == [None, None, "VANISHED"]


def test_while_slurm_is_down_no_job_ends_and_the_user_is_told(poll, capsys):
    assert [poll(None, None, at_s) for at_s in (0, 700, 800)] == [None] * 3
    assert capsys.readouterr().err.count("Neither squeue nor sacct answers") == 1
