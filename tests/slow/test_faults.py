"""Whatever goes wrong on the way, the results are those of an undisturbed run."""

import os
import random
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import pytest
import yaml

from slow.racing import race
from small_study import IDS, TINY, edit_keeping_mtime, replace_one_byte, shifted, write_small_study
from support import contents, read_table, run_study, wait_for, write_table

MODELS = {"m": TINY | {"epochs": 50}, "k": {"recipe": "rundo-unet", "width": 4, "depth": 2, "size": 32, "epochs": 200}}
OFTEN = {"PROSTAFLOW_CHECKPOINT_SECONDS": "0.2"}


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("undisturbed")
    write_small_study(folder, models=MODELS)
    run_study(folder)
    return folder


def start(folder, *arguments):
    words = [Path(sys.executable).parent / "prostaflow", "run", "study.yaml", "--nolock", *arguments]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, "start_new_session": True}
    return subprocess.Popen(words, cwd=folder, env=os.environ | OFTEN, **options)


def kill_once(folder, words, wait, *arguments):
    """SIGKILL Snakemake and all its jobs, once `words` are printed and `wait` returns. Give whether they were."""
    with start(folder, *arguments) as process:
        if found := any(words in line for line in process.stdout):
            wait()
            os.killpg(process.pid, signal.SIGKILL)
    return found


def assert_sound(folder, undisturbed):
    run_study(folder, "--nolock")
    for part in ("runs", "tables", "cohorts"):
        assert contents(folder / "results/s" / part, "**/[!.]*") == contents(
            undisturbed / "results/s" / part, "**/[!.]*"
        )
    run_study(folder, verb="audit")


@pytest.mark.parametrize("seed", range(2))
def test_sigkill_at_random_moments_in_every_kind_of_step(undisturbed, tmp_path, seed):
    write_small_study(tmp_path, models=MODELS)
    chance, run = random.Random(seed), f"{'mk'[seed]}/h/fold0"
    moments = [  # what is printed, how long the step then takes, and the target that ends with it
        ("convert/ours: started", 0.5, "cohorts/ours"),
        ("split: started", 0.2, "splits.csv"),
        ("/ours: started", 0.3, f"runs/{run}/model"),
        ("Training on", 2, f"runs/{run}/model"),
        ("Training on", 2, f"runs/{run}/model"),
        (f"infer/{run}: started", 1.5, f"work/probabilities/{run}"),
        (f"postprocess/{run}: started", 0.3, f"runs/{run}/predictions"),
        (f"score/{run}: started", 0.3, f"runs/{run}/scores.csv"),
        ("aggregate: started", 0.02, "tables/summary.csv"),
    ]
    for words, seconds, target in moments:
        assert kill_once(tmp_path, words, partial(time.sleep, chance.uniform(0, seconds)), f"results/s/{target}")
    assert_sound(tmp_path, undisturbed)


def test_a_damaged_checkpoint_is_not_resumed(undisturbed, tmp_path):
    write_small_study(tmp_path, models=MODELS)

    def checkpoints():
        return list(tmp_path.glob(".store/checkpoints/[!.]*"))

    assert kill_once(tmp_path, "Training on", partial(wait_for, checkpoints, 60), "results/s/runs/m/h/fold0/model")
    replace_one_byte(checkpoints()[0])
    assert "The checkpoint is damaged" in run_study(tmp_path, "--nolock")[0]
    assert_sound(tmp_path, undisturbed)


@pytest.mark.parametrize("pattern", ["objects/*/*", "records/**/record.json"])
def test_a_damaged_store_is_repaired_and_never_served(undisturbed, tmp_path, pattern):
    folder = shutil.copytree(undisturbed, tmp_path / "copy", ignore=shutil.ignore_patterns("results"))
    for path in (folder / ".store").glob(pattern):
        replace_one_byte(path, at=path.stat().st_size // 2)
    assert_sound(folder, undisturbed)


def test_a_full_disk_fails_cleanly_and_loses_nothing(undisturbed, tmp_path):
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=64m", "tmpfs", tmp_path], check=True)
    try:
        write_small_study(tmp_path, models=MODELS)
        for free_kb in (300, 1200, 1500, 100):
            used_kb = shutil.disk_usage(tmp_path).used // 1024
            subprocess.run(["mount", "-o", f"remount,size={used_kb + free_kb}k", tmp_path], check=True)
            with start(tmp_path) as process:
                output = process.stdout.read()
            assert "No space left" in output, output
            assert process.returncode != 0
            assert not (tmp_path / "results/s/tables/summary.csv").exists()
        subprocess.run(["mount", "-o", "remount,size=64m", tmp_path], check=True)
        assert_sound(tmp_path, undisturbed)
    finally:
        subprocess.run(["umount", tmp_path], check=True)


def test_sixteen_processes_racing_on_one_key_all_get_the_first_result(tmp_path):
    context = get_context("spawn")
    with context.Manager() as manager, ProcessPoolExecutor(16, context) as pool:
        results = list(pool.map(race, [tmp_path] * 16, [manager.Barrier(16)] * 16, range(16)))
    assert len(set(results)) == 1
    assert len(list(tmp_path.rglob("record.json"))) == 1


def edit_at_random(folder, chance):
    study, rows = yaml.safe_load((folder / "study.yaml").read_text()), read_table(folder / "ours/cases.csv")
    name, row = chance.choice(sorted(study["models"])), chance.choice(rows)
    network = next(model for model in study["models"].values() if model["recipe"] == "compact")
    edits = [
        lambda: edit_keeping_mtime(folder / "ours" / row["mask"], shifted),
        lambda: replace_one_byte(folder / "ours/4.raw", at=2 * chance.randrange(50_000) + 1),
        lambda: study.update(seed=chance.randrange(9)),
        lambda: network.update(threshold=chance.choice([0.3, 0.7])),
        lambda: network.update(size=chance.choice([24, 40])),
        lambda: study["models"].update({name + "x": study["models"].pop(name)}),
        lambda: study["models"].update(control={"recipe": "whole-gland"}),
        lambda: study["setups"]["h"].update(holdout=chance.sample(IDS, 2)),
        lambda: study["cohorts"]["ours"].update(reverse_masks=chance.random() < 0.5),
        lambda: chance.shuffle(rows),
        lambda: replace_one_byte(chance.choice([p for p in sorted(folder.glob("results/**/[!.]*")) if p.is_file()])),
        lambda: shutil.rmtree(folder / ".snakemake", ignore_errors=True),
    ]
    for edit in chance.sample(edits, 3):
        edit()
    (folder / "study.yaml").write_text(yaml.safe_dump(study))
    write_table(folder / "ours/cases.csv", rows)


@pytest.mark.parametrize("seed", range(2))
def test_after_random_edits_the_incremental_result_equals_one_from_scratch(tmp_path, seed):
    chance, folder = random.Random(seed), tmp_path / "incremental"
    write_small_study(folder)
    run_study(folder)
    for number in range(3):
        edit_at_random(folder, chance)
        ignored = shutil.ignore_patterns("results", ".store", ".snakemake")
        scratch = shutil.copytree(folder, tmp_path / f"scratch{number}", ignore=ignored)
        run_study(folder)
        run_study(scratch)
        assert contents(folder / "results") == contents(scratch / "results")
