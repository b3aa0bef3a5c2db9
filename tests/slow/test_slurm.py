import re
import shutil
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
        "long": TINY | {"recipe": "compact", "epochs": 40},
        "keras": TINY | {"recipe": "rundo-unet"},
        "control": {"recipe": "whole-gland"},
    },
}
# This Slurm keeps no accounts. One thread a job, here and in the local run, because equal bytes need equal threads.
OPTIONS = ["--slurm-no-account", "--slurm-status-command=squeue", "--slurm-init-seconds-before-status-checks=2"]
OPTIONS += ["--seconds-between-status-checks=2", "--max-threads=1", "--retries=1"]


@pytest.fixture
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("slurm")
    with slurm_cluster(folder) as environment:
        yield folder / "submissions", environment


def take_submissions(log):
    """Each as its rule or group, memory, minutes, partition and GPU."""
    patterns = (r"--comment (?:rule_)?([a-z]+)", r"--mem (\d+)", r"-t (\d+)", r"-p (\w+)", r"--gres=(\S+)|$")
    lines = log.read_text().splitlines()
    log.unlink()
    return [[re.search(pattern, line)[1] for pattern in patterns] for line in lines]


def test_a_cancelled_training_resumes_and_the_results_are_those_of_a_local_run(cluster, tmp_path):
    (submissions, environment), local, checkout = cluster, tmp_path / "local", tmp_path / "checkout"
    for name in ("rules", "envs", "slurm", "profiles"):
        shutil.copytree(REPOSITORY / name, checkout / name)
    shutil.copy(REPOSITORY / "Snakefile", checkout)
    profile = checkout / "slurm/config.yaml"
    site = "  slurm_partition: small\n  gpu_partition: accelerated\n  gpu_type: fake\n"
    profile.write_text(profile.read_text().replace("default-resources:\n", "default-resources:\n" + site))
    local.mkdir()
    for folder in (local, checkout):
        write_study(folder, **STUDY)
    run_study(local, "--max-threads=1")

    log = checkout / "logs/s/train/long/h/fold0.log"
    with ThreadPoolExecutor(1) as pool:
        arguments = ("--profile", "slurm", "--configfile", "study.yaml", *OPTIONS)
        running = pool.submit(command, "snakemake", *arguments, cwd=checkout, env=environment)
        wait_for(lambda: running.done() or (log.exists() and "Training on" in log.read_text()), 300)
        assert not running.done(), running.result()
        time.sleep(5)
        job = re.search(r"(\d+) rule_train_wildcards_long", ask(environment, "squeue", "--format=%i %k"))[1]
        ask(environment, "scancel", job)
        running.result()
    assert "Resuming after step" in log.read_text()
    assert contents(checkout / "results") == contents(local / "results")

    first = take_submissions(submissions)
    assert {(partition, gpu) for rule, _, _, partition, gpu in first if rule in ("train", "infer")} == {
        ("accelerated", "gpu:fake:1")
    }
    assert {(partition, gpu) for rule, _, _, partition, gpu in first if rule not in ("train", "infer")} == {
        ("small", None)
    }
    *attempts, retry = [(int(memory), int(minutes)) for rule, memory, minutes, *_ in first if rule == "train"]
    assert len(attempts) == 2
    assert all(retry[0] > memory and retry[1] > minutes for memory, minutes in attempts)
    assert len([rule for rule, *_ in first if rule not in ("phantoms", "convert", "prepare", "train", "infer")]) == 1

    # From another folder with the packaged profile: what the store has asks for no GPU.
    shutil.rmtree(local / "results")
    assert not run_study(local, "--profile", "slurm", *OPTIONS, env=environment)[1]
    assert {gpu for *_, gpu in take_submissions(submissions)} == {None}
    assert contents(checkout / "results") == contents(local / "results")
