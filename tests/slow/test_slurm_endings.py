"""The profile as it is shipped, on stand-ins for a Slurm that keeps accounts and ends jobs in every way."""

import json

from support import run_study, write_program, write_study

# Each cohort's job ends in these ways, and then runs. `gone` leaves no trace.
ENDINGS = {
    "a": ["PREEMPTED", "CANCELLED by 1000", "TIMEOUT"],
    "b": ["NODE_FAIL", "OUT_OF_MEMORY", "BOOT_FAIL"],
    "c": ["DEADLINE", "FAILED", "REVOKED"],
    "d": ["gone"],
    "e": ["PENDING|launch failed requeued held"],
    "hopeless": ["PREEMPTED"] * 9,
    "impossible": ["PENDING|QOSMaxWallDurationPerJobLimit"] * 9,
}
SHARED = """
import json, os, subprocess, sys
from pathlib import Path
from sys import argv
here = Path(sys.argv[0]).parent
jobs = {path.stem: json.loads(path.read_text()) for path in here.glob("*.job")}
"""
SBATCH = """
cohort = sys.argv[sys.argv.index("--comment") + 1].rpartition("_")[2]
left = json.loads((here / "endings").read_text())[cohort][sum(job["cohort"] == cohort for job in jobs.values()):]
number = str(os.getpid())
if not left:
    (command,) = (word.removeprefix("--wrap=") for word in sys.argv if word.startswith("--wrap="))
    done = subprocess.run(command, shell=True, env=os.environ | {"SLURM_JOB_ID": number}, capture_output=True)
    left = ["FAILED" if done.returncode else "COMPLETED"]
(here / number).write_text(json.dumps({"cohort": cohort, "state": left[0]}))
(here / number).rename(here / f"{number}.job")
print(number)
"""
PROGRAMS = {
    "sbatch": SBATCH,
    "srun": "words = sys.argv[[word[0] for word in sys.argv].index('/', 1):]; os.execv(words[0], words)",
    "squeue": "[print(number, job['state'], sep='|') for number, job in jobs.items() if '|' in job['state']]",
    "sacct": "[print(n, job['state'], sep='|') for n, job in jobs.items() if job['state'] != 'gone' and '-X' in argv]",
    "sinfo": "print('main*|infinite' if '--noheader' in sys.argv else 'main*')",
    "scontrol": "print('MinJobAge = 300 sec')",
    "scancel": "",
}


def test_every_ending_leads_to_a_retry_or_a_clear_failure(tmp_path):
    for name, source in PROGRAMS.items():
        path = write_program(tmp_path / "slurm-bin", name, SHARED + source)
    (tmp_path / "slurm-bin/endings").write_text(json.dumps(ENDINGS))
    cohorts = {name: {"layout": "phantoms", "scanner": "a", "patients": 2} for name in ENDINGS}
    setups = {name: {"train": name, "test": name} for name in ENDINGS}
    write_study(tmp_path, cohorts=cohorts, setups=setups, models={"control": {"recipe": "whole-gland"}})
    targets = [f"results/s/phantoms/{name}" for name in ENDINGS]
    output, _ = run_study(tmp_path, *targets, "--profile", "slurm", env={"PATH": path}, verbose=False, fails=True)
    submitted = [json.loads(path.read_text())["cohort"] for path in tmp_path.glob("slurm-bin/*.job")]
    assert [submitted.count(name) for name in ENDINGS] == [4, 4, 4, 2, 2, 4, 1], output
    assert sorted(path.stem for path in tmp_path.glob("results/s/receipts/phantoms/*")) == list("abcde")
    assert all(words in output for words in ("it was pre-empted", "can never start (QOSMaxWall", "`max_runtime`"))
