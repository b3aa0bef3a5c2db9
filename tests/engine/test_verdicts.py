"""A job that was found current is not read again, and yet nothing that makes it stale is missed."""

import shutil
import time
from pathlib import Path

import pytest

from prostaflow.engine import digest_cache
from prostaflow.engine.receipts import Receipt
from prostaflow.engine.staleness import Results
from prostaflow.engine.tickets import Ticket
from prostaflow.pipeline.jobs import plan_jobs
from prostaflow.pipeline.loading import load_study
from small_study import RUNS, replace_one_byte

SCORE, CONVERT = "score/m/h/fold0", "convert/ours"


def a_stored_output():
    (digest, *_) = Receipt.read(Path(f"results/s/receipts/{SCORE}.json")).outputs.values()
    return Path(".store/objects", digest[:2], digest)


CHANGES = {
    "an output": (SCORE, lambda: replace_one_byte(Path(RUNS, "h/fold0/scores.csv"))),
    "a scan": (CONVERT, lambda: replace_one_byte(Path("ours/0.nii.gz"))),
    "a header's data": (CONVERT, lambda: replace_one_byte(next(Path("ours").glob("4.*raw")))),
    "a slice": (CONVERT, lambda: replace_one_byte(next(Path("ours/5").iterdir()))),
    "a new slice": (CONVERT, lambda: shutil.copy(next(Path("ours/5").iterdir()), "ours/5/new.dcm")),
    "a lost slice": (CONVERT, lambda: next(Path("ours/5").iterdir()).unlink()),
    "the receipt": (SCORE, lambda: replace_one_byte(Path(f"results/s/receipts/{SCORE}.json"), at=-9)),
    "the records": (SCORE, lambda: shutil.rmtree(".store/records")),
    "an object": (SCORE, lambda: a_stored_output().unlink()),
}


@pytest.fixture
def study(folder, monkeypatch):
    monkeypatch.chdir(folder)
    monkeypatch.setattr(digest_cache, "_SETTLED_NS", 0)
    return load_study(Path("study.yaml"))


def stale_jobs(study, store=None):
    results = Results(study.paths, store or study.store)
    stale = {job.name for job in plan_jobs(study) if results.why_stale(job.name, job.digest())}
    results.remember()
    return stale


@pytest.mark.parametrize("change", CHANGES)
def test_a_remembered_job_is_stale_after_a_change(study, monkeypatch, change):
    assert stale_jobs(study) == set()
    with monkeypatch.context() as patch:
        patch.delattr(Receipt, "read")
        assert stale_jobs(study) == set()
    time.sleep(0.02)
    job, make = CHANGES[change]
    make()
    assert job in stale_jobs(study)
    assert job in stale_jobs(study)


def test_a_verdict_holds_for_one_plan_and_one_store(study):
    assert stale_jobs(study) == set()
    assert Results(study.paths, study.store).why_stale(SCORE, "another plan")
    assert SCORE in stale_jobs(study, store="elsewhere")


def test_a_ticket_is_written_again_for_another_store(study, tmp_path):
    job, path = plan_jobs(study)[0], tmp_path / "ticket.json"
    here, elsewhere = (Ticket.issue(job, study.paths, store) for store in (study.store, "elsewhere"))
    assert not here.is_at(path)
    here.write(path)
    assert (here.is_at(path), elsewhere.is_at(path)) == (True, False)
