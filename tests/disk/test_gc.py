"""On a store of one-byte results, so that each race can be staged."""

import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from prostaflow.cli.gc import collect_garbage
from prostaflow.disk.garbage import find_garbage
from prostaflow.engine.claims import Claim, announcing_removal, claim_what_results_rest_on
from prostaflow.engine.locks import note_this_scheduler
from prostaflow.engine.receipts import Entry, Receipt
from prostaflow.engine.store import Store
from prostaflow.errors import UserError
from prostaflow.study.paths import ResultPaths
from support import contents, write_study

STORE, OURS, THEIRS = Path(".store"), ResultPaths("s"), ResultPaths("s", results="elsewhere/results")


@pytest.fixture(autouse=True)
def working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_study(tmp_path)


def obtain(claim, name, content=None, step="any", inputs=None):
    def compute(out):
        (out / "file").write_text(content or name)
        return {}

    return Store(STORE, claim).obtain({"step": step, "name": name, "inputs": inputs or {}}, compute)[0]


def run(paths, name, **options):
    """A study of one job."""
    with Claim(STORE, paths) as claim:
        record = obtain(claim, name, **options)
        receipt = Receipt("job", None, [], None, str(STORE), {}, [Entry(record.key, record.generation, {}, {})])
        receipt.write(Path(paths.receipt("job")))
    return record


def collect(age="0d", removes=True):
    collect_garbage([Path("study.yaml")], age, removes)
    store = Store(STORE)
    return {each.request["name"] for each in store.records.every() if store.intact(each.key, each.generation)}


def age(path, days):
    for each in (path, *path.rglob("*")):
        os.utime(each, (time.time() - days * 86400,) * 2)


def test_only_what_is_unused_and_old_goes_and_only_with_yes():
    run(OURS, "old")
    run(OURS, "shared bytes", content="now")
    age(STORE, 40)
    run(OURS, "recent")
    run(OURS, "now")
    before = contents(Path())
    collect(removes=False)
    assert contents(Path()) == before
    assert collect("30d") == {"recent", "now"}
    assert collect() == collect() == {"now"}
    assert list(contents(STORE / "objects").values()) == [b"now"]
    with pytest.raises(UserError, match="is no age"):
        collect("-1d")


def test_a_study_that_is_not_named_keeps_its_records_even_if_it_has_moved(capsys):
    run(OURS, "both")
    run(THEIRS, "both")
    run(OURS, "was ours")
    os.rename("results", "archive")
    run(OURS, "unused")
    run(OURS, "now")
    shutil.rmtree("elsewhere")
    age(STORE, 400)
    assert collect() == {"both", "was ours", "now"}
    assert "elsewhere/results/s has used" in capsys.readouterr().out


def test_a_copy_of_results_is_kept_once_it_has_been_run():
    run(OURS, "copied")
    shutil.copytree(OURS.root, THEIRS.root)
    claim_what_results_rest_on(THEIRS)
    run(OURS, "now")
    assert collect() == {"copied", "now"}


def test_what_the_first_release_stored_is_kept():
    record = run(OURS, "release")
    (Store(STORE).records.folder(record.key) / "0/tracked").unlink()
    run(OURS, "now")
    assert collect() == {"release", "now"}


@pytest.mark.parametrize("doubt", [note_this_scheduler, lambda paths: Path(paths.receipt("other")).write_text("{")])
def test_a_study_that_runs_or_has_a_damaged_receipt_gives_up_nothing(doubt):
    run(OURS, "earlier")
    run(OURS, "now")
    doubt(OURS)
    assert collect() == {"earlier", "now"}


def test_a_running_job_keeps_its_records_checkpoint_and_scratch_and_a_dead_one_does_not():
    for name in ("scratch/dead", "scratch/live", "checkpoints/dead", "checkpoints/live", "objects/ab/abandoned"):
        (STORE / name).parent.mkdir(parents=True, exist_ok=True)
        (STORE / name).touch()
    with Claim(STORE, OURS) as claim:
        obtain(claim, "no receipt yet")
        claim.add(["live"])
        age(STORE, 10)
        age(STORE / "scratch/dead", 20)
        assert collect() == {"no receipt yet"}
    assert sorted(map(str, STORE.glob("[sc][ch]*/*"))) == [".store/checkpoints/live", ".store/scratch/live"]
    assert not (STORE / "objects/ab/abandoned").exists()


@pytest.mark.parametrize("name", ["doomed", "another key with its bytes"])
def test_a_job_that_wants_what_is_being_removed_waits_and_makes_it_again(name):
    run(OURS, "doomed")
    run(OURS, "now")
    with ThreadPoolExecutor() as pool, announcing_removal(STORE) as renew:
        garbage = find_garbage(STORE, [OURS], 0, renew)
        job = pool.submit(run, THEIRS, name, content="doomed")
        with pytest.raises(TimeoutError):
            job.result(timeout=0.3)
        with pytest.raises(UserError, match="another `gc`"):
            collect()
        garbage.remove(renew)
    assert Store(STORE).intact(job.result().key, 0)
    assert collect() == {name, "now"}


def test_a_killed_removal_stops_no_job_for_long():
    (STORE / "removing").mkdir(parents=True)
    (STORE / "removing/killed").touch()
    age(STORE, 0.01)
    run(OURS, "now")
    assert collect() == {"now"}


def test_a_record_that_passes_bytes_on_keeps_their_maker():
    scores = run(OURS, "scores").outputs["file"]
    run(OURS, "table", content="scores", inputs={"scores": scores})
    assert collect() == {"scores", "table"}


def test_the_way_from_first_weights_back_to_their_scans_is_kept():
    scan = run(OURS, "scan", step="convert").outputs["file"]
    arrays = run(OURS, "arrays", step="prepare", inputs={"image": scan}).outputs["file"]
    weights = run(OURS, "weights", step="train", inputs={"inputs/0": arrays}).outputs["file"]
    run(OURS, "its predictions", inputs={"weights": weights})
    run(THEIRS, "tuned", step="train", inputs={"first weights": weights})
    run(OURS, "now")
    assert collect() == {"scan", "arrays", "weights", "tuned", "now"}
