import os
import pty
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from prostaflow.audit.status import status
from prostaflow.console.messages import cause, notices
from prostaflow.console.results import fitted
from prostaflow.errors import CPU_WARNING
from prostaflow.learning.progress import Progress, Reached, last_reached
from prostaflow.pipeline.loading import load_study
from small_study import STUDY, TINY
from support import VERBOSE, run_study, wait_for, write_study


def test_a_pipe_gets_a_few_lines_with_the_forecast_the_notices_and_the_table(folder):
    (folder / "results/s/runs/m/h/fold0/scores.csv").write_text("mine")
    output, _ = run_study(folder, verbose=False)
    lines = output.splitlines()
    assert "s: 2 jobs to run, with nothing to train." in lines
    assert "Set aside in set-aside/s/" in output
    assert (len(lines) < 15, "\x1b" in output, lines[-1]) == (True, False, "All results are in results/s")
    assert [line.split()[:4] for line in lines if "±" in line][:2] == [
        ["m", "h", "ours", each] for each in ("cg", "pz")
    ]


def test_a_failure_shows_its_case_and_log_and_status_remembers(folder, monkeypatch):
    (folder / "ours/1.nii.gz").write_bytes(b"damaged")
    output, _ = run_study(folder, verbose=False, fails=True)
    assert "convert/ours failed:\n  case 'NA' of cohort ours" in output
    assert "Its log is logs/s/convert/ours.log" in output
    assert len(output.splitlines()) < 10
    monkeypatch.chdir(folder)
    assert states()["convert/ours"] == ("partial", "the last attempt failed: see logs/s/convert/ours.log")


def test_a_terminal_and_status_show_a_training_until_it_is_killed(folder, monkeypatch):
    write_study(folder, **STUDY | {"models": {"m": TINY | {"epochs": 5000}}})
    monkeypatch.chdir(folder)
    screen, terminal = pty.openpty()
    words = [Path(sys.executable).with_name("prostaflow"), "run", "study.yaml"]
    env = os.environ | {VERBOSE: "0", "TERM": "xterm", "COLUMNS": "100"}
    with subprocess.Popen(words, env=env, stdout=terminal, stderr=terminal, start_new_session=True) as run:
        os.close(terminal)
        try:
            shown = bytearray()
            wait_for(lambda: shown.extend(os.read(screen, 2**16)) or b" of 100,000, " in shown, 300)
            now = states()
        finally:
            os.killpg(run.pid, signal.SIGKILL)
    os.close(screen)
    assert b"1 training of m" in shown
    assert (now["m/h/fold0"][0], now["tables"][0]) == ("running", "queued")
    assert " of 100,000, " in now["m/h/fold0"][1]
    assert not {"running", "queued"} & {state for state, _ in states().values()}


@pytest.mark.parametrize(
    ("changed", "why"),
    [
        ({"models": {"m": TINY | {"size": 64}}}, "prepare: `size` was 32 and is 64"),
        ({"models": {"m": TINY | {"threshold": 0.7}}}, "postprocess/m/h/fold0: `threshold` was 0.5 and is 0.7"),
        (
            {"cohorts": {"ours": {"cases": "ours/cases.csv", "labels": {"pz": 1, "cg": 2}, "exclude": {"001": "x"}}}},
            "convert/ours: 1 case removed or excluded",
        ),
    ],
)
def test_status_blames_what_the_user_changed(folder, monkeypatch, changed, why):
    write_study(folder, **STUDY | changed)
    monkeypatch.chdir(folder)
    assert states() == {"m/h/fold0": ("stale", why), "tables": ("stale", why)}


def states():
    return {run: (state, why) for run, state, why in status(load_study(Path("study.yaml"))).rows}


@pytest.mark.parametrize("width", [100, 50])
def test_the_table_loses_whole_columns_to_fit(finished, width):
    markdown = (finished / "results/s/tables/summary.md").read_text()
    lines = fitted(markdown, width)
    assert max(map(len, lines)) <= width
    assert markdown.splitlines()[2].split(" | ")[6].strip() in lines[1]  # the DSC


def test_progress_is_read_back_from_a_log(capsys):
    progress = Progress(200_001, clock=iter([0, 0, 1000]).__next__)
    progress(1, None)
    progress(1001, -0.5)
    assert last_reached(capsys.readouterr().out) == Reached(1001, 200_001, "-0.5000", 199_000)
    assert last_reached("Training on 5 slices\n") is None


def test_a_jobs_warnings_come_through_and_a_silent_death_is_explained():
    printed = f"j: started\nI0000 cuda noise\n{CPU_WARNING} its driver is old\nResuming after step 1,200\n"
    assert notices("j", printed) == [f"{CPU_WARNING} its driver is old", "j: resuming after step 1,200"]
    assert "lack of memory" in cause(printed, "")[0]
    assert cause(printed, "It was pre-empted.") == ["It was pre-empted."]


def test_a_cascades_dry_run_on_slurm_has_real_times(tmp_path):
    cohorts = {"ours": {"layout": "phantoms", "scanner": "a", "patients": 4}}
    write_study(tmp_path, task="cascade", cohorts=cohorts, models={"m": {"recipe": "compact", "budget": 100}})
    output, _ = run_study(tmp_path, "-n", "--profile", "slurm", verbose=False)
    assert max(map(int, re.findall(r"runtime=(\d+)", output))) > 20
    assert re.search(r"4 trainings of m\.\nRoughly .* on GPU nodes", output)
