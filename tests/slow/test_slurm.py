"""The profile as it is shipped, with a site's names filled in and no other option, on a real Slurm."""

import json
import re
import shutil
import socket
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from slow.slurm_cluster import ask, slurm_cluster
from support import REPOSITORY, command, contents, run_study, wait_for, write_study

TINY = {"width": 4, "depth": 2, "size": 32, "epochs": 1}
STUDY = {
    "cohorts": {"ours": {"layout": "phantoms", "scanner": "a", "patients": 4}},
    "setups": {"h": {"train": "ours", "test": "ours", "holdout": ["a00", "a01"]}},
    "models": {
        "long": TINY | {"recipe": "compact", "epochs": 70},
        "keras": TINY | {"recipe": "rundo-unet", "channels": ["t2", "adc"]},
        "own": TINY | {"recipe": "compact", "architecture": str(REPOSITORY / "studies/nets/plain.py")},
        "reader": {"predictions": "{reader2}", "labels": {"pz": 1, "cg": 2}},
        "control": {"recipe": "whole-gland"},
    },
}
HOST = socket.gethostname().partition(".")[0]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("slurm")
    with slurm_cluster(folder) as environment:
        yield folder / "submissions", environment


def take_submissions(log):
    """Each as its rule or group with its wildcards, memory, minutes, partition and GPU."""
    patterns = (r"--comment (?:rule_)?(\S+)", r"--mem (\d+)", r"-t (\d+)", r"-p (\w+)", r"--gres=(\S+)|$")
    lines = [line for line in log.read_text().splitlines() if "--comment" in line]
    log.unlink()
    return [[re.search(pattern, line)[1] for pattern in patterns] for line in lines]


def write_checkout(folder, **site):
    for name in ("rules", "envs", "slurm", "profiles"):
        shutil.copytree(REPOSITORY / name, folder / name)
    shutil.copy(REPOSITORY / "Snakefile", folder)
    profile, filled = folder / "slurm/config.yaml", "".join(f"  {key}: {value}\n" for key, value in site.items())
    profile.write_text(profile.read_text().replace("default-resources:\n", "default-resources:\n" + filled))
    # The node claims more cores than the machine may have, and equal bytes need equal threads.
    profile.write_text(profile.read_text() + "max-threads: 1\n")
    write_study(folder, **STUDY)


def endings(job):
    """Each way to end it, as Slurm's commands. There are more than the profile has retries."""
    return [
        [["scancel", job]],
        [["sbatch", "--partition=urgent", "--exclusive", "--output=/dev/null", "--wrap=true"]],
        [["scontrol", "update", f"NodeName={HOST}", f"State={state}", "Reason=test"] for state in ("DOWN", "RESUME")],
        [["scancel", "--signal=TERM", job]],  # the warning of the time limit
        [["scontrol", "update", f"JobId={job}", "TimeLimit=1"]],
    ]


def test_a_training_outlives_each_ending_and_the_results_are_those_of_a_local_run(cluster, tmp_path):
    (submissions, environment), local, checkout = cluster, tmp_path / "local", tmp_path / "checkout"
    write_checkout(checkout, slurm_partition="small", gpu_partition="accelerated", gpu_type="fake-80gb")
    local.mkdir()
    write_study(local, **STUDY)
    run_study(local, "--max-threads=1")

    log, ended = checkout / "logs/s/train/long/h/fold0.log", []

    def training():
        listed = ask(environment, "squeue", "--states=RUNNING", "--format=%i %k")
        job = re.search(r"(\d+) rule_train_wildcards_long", listed)
        return job and job[1] not in ended and log.exists() and "Training on" in log.read_text() and job[1]

    def status():
        return run_study(checkout, verb="status", env=environment)[0]

    with ThreadPoolExecutor(1) as pool:
        arguments = ("--profile", "slurm", "--configfile", "study.yaml")
        running = pool.submit(command, "snakemake", *arguments, cwd=checkout, env=environment)
        for number in range(len(endings(""))):
            ended.append(wait_for(lambda: running.done() or training(), 600))
            assert not running.done(), running.result()
            if number == 0:
                assert re.search(rf"long/h/fold0 +\| running +\| train: .*Slurm job {ended[0]}\)", status())
            else:
                time.sleep(4)
            log.unlink()  # else the next attempt would seem to train before it has started
            for words in endings(ended[-1])[number]:
                ask(environment, *words)
            if number == 0:
                assert f"Slurm job {ended[0]})" not in status()
        output = running.result()
    states = dict(re.findall(r"job (\d+) ended as (\w+)", output))
    assert [states.get(job) for job in ended[:4]] == ["CANCELLED", "PREEMPTED", "NODE_FAIL", "FAILED"], output
    assert states.get(ended[4]) in ("FAILED", "TIMEOUT"), output
    assert "Resuming after step" in log.read_text()
    assert contents(checkout / "results") == contents(local / "results")

    first = take_submissions(submissions)
    places = {(name.startswith(("train", "infer")), partition, gpu) for name, _, _, partition, gpu in first}
    assert places == {(True, "accelerated", "gpu:fake-80gb:1"), (False, "small", None)}
    attempts = [
        (int(memory), int(minutes)) for name, memory, minutes, *_ in first if name.startswith("train_wildcards_long")
    ]
    assert len(attempts) == 6
    assert attempts[0][0] < attempts[1][0]
    assert attempts[0][1] < attempts[-1][1] == 15  # the partition's limit
    assert (
        len(
            [
                name
                for name, *_ in first
                if not name.startswith(("phantoms", "convert", "channels", "prepare", "train", "infer"))
            ]
        )
        == 1
    )

    # From another folder with the packaged profile: what the store has asks for no GPU.
    shutil.rmtree(local / "results/s/runs")
    output, computed = run_study(local, "--profile", "slurm", env=environment, verbose=False)
    assert (computed, "with nothing to train" in output, len(output.splitlines()) < 40) == ({}, True, True), output
    assert {gpu for *_, gpu in take_submissions(submissions)} == {None}
    assert contents(checkout / "results") == contents(local / "results")


@pytest.mark.parametrize("gpu_type", ["none", "fake-80gb"])
def test_doctor_submits_one_job_a_backend_and_sees_whether_it_got_a_gpu(cluster, tmp_path, gpu_type):
    submissions, environment = cluster
    submissions.unlink(missing_ok=True)
    write_checkout(tmp_path, gpu_type=gpu_type)
    output, _ = run_study(tmp_path, "--profile", "slurm", verb="doctor", env=environment, fails=gpu_type != "none")
    assert ("asked for a GPU and its node shows none" in output) == (gpu_type != "none")
    assert "CPU hours" in output
    gres = None if gpu_type == "none" else f"gpu:{gpu_type}:1"
    assert sorted((name, gpu) for name, *_, gpu in take_submissions(submissions)) == [
        ("doctor_wildcards_tensorflow", gres),
        ("doctor_wildcards_torch", gres),
    ]
    assert len(json.loads((tmp_path / ".snakemake/prostaflow/s/doctor/cpu-seconds.json").read_text())) == 3
