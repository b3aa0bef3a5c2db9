"""A machine with GPUs and no Slurm, by a stand-in for nvidia-smi."""

import os
import re
import subprocess
import sys
from contextlib import ExitStack

import pytest

from support import command, run_study, write_nvidia_smi, write_study

JOB = """
import os
from prostaflow.engine.cluster.gpus import take_gpu
take_gpu(wants_gpu=True)
print(os.environ["CUDA_VISIBLE_DEVICES"], flush=True)
input()
"""
FREE, FULL = ("H100", 9.0, "580.65", 80000), ("H100", 9.0, "580.65", 900)
TINY = {"recipe": "compact", "width": 2, "depth": 2, "size": 32, "epochs": 1, "steps_per_epoch": 2}
needs_no_gpu = pytest.mark.skipif(os.path.exists("/dev/nvidiactl"), reason="a real GPU would be used")


def machine(folder, *gpus, **variables):
    return {"PATH": write_nvidia_smi(folder / "bin", *gpus), "TMPDIR": str(folder)} | variables


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({}, "023"),
        ({"CUDA_VISIBLE_DEVICES": "3,1,GPU-2a"}, ["3", "GPU-2a"]),
        ({"PROSTAFLOW_JOBS_PER_GPU": "2"}, "023023"),
    ],
)
def test_jobs_spread_over_the_allowed_gpus_that_have_room_and_the_next_one_waits(tmp_path, variables, expected):
    environment = {name: value for name, value in os.environ.items() if name != "CUDA_VISIBLE_DEVICES"}
    environment |= machine(tmp_path, FREE, FULL, FREE, FREE, **variables)
    with ExitStack() as stack:
        jobs, printed = [], []
        for _ in range(len(expected) + 1):
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
            jobs.append(stack.enter_context(subprocess.Popen([sys.executable, "-c", JOB], env=environment, **pipes)))
            stack.callback(jobs[-1].kill)
            printed.append(jobs[-1].stdout.readline().strip())
        assert printed[:-1] == list(expected)
        assert "Waiting for a GPU" in printed[-1]
        jobs[1].kill()
        assert jobs[-1].stdout.readline().strip() == expected[1]


@needs_no_gpu
def test_a_run_limits_its_gpu_jobs_and_ends_by_saying_that_it_could_not_use_the_gpu(tmp_path):
    cohorts = {"ours": {"layout": "phantoms", "scanner": "a", "patients": 2}}
    write_study(tmp_path, cohorts=cohorts, models={"m": TINY})
    output, _ = run_study(tmp_path, "results/s/runs/m/cv/fold0/model", env=machine(tmp_path, FREE))
    assert re.search("Provided resources: gpu_jobs=.*1", output)
    assert "gpu_jobs=1," in output
    assert "Warning: running on the CPU, as torch cannot use the H100" in output.rpartition("Finished job")[2]


@needs_no_gpu
def test_doctor_gives_the_rate_and_the_hours_or_the_remedy(tmp_path):
    cohorts = {"ours": {"layout": "phantoms", "scanner": "a", "patients": 2}}
    write_study(tmp_path, cohorts=cohorts, models={"m": TINY | {"epochs": 1000, "steps_per_epoch": 1800}})
    output, computed = run_study(tmp_path, verb="doctor", env={"CUDA_VISIBLE_DEVICES": ""})
    (row,) = (line.split("|") for line in output.splitlines() if line.startswith("| m "))
    assert (row[4].split(",")[0].strip(), int(row[6]), not computed) == ("cpu", 2, True)
    assert float(row[7]) == pytest.approx(1000 / float(row[5]), rel=0.06)
    env = machine(tmp_path, ("Tesla V100", 7.0, "550.54", 32000), CUDA_VISIBLE_DEVICES="0")
    output = command("prostaflow", "doctor", "study.yaml", cwd=tmp_path, env=env, fails=True)
    assert all(words in output for words in ("cannot use the Tesla V100", "cu126"))
