import os
import shutil
import time
from hashlib import sha256
from pathlib import Path

import pytest

from prostaflow.cli.auditing import audit_study
from prostaflow.cli.check import check_study
from prostaflow.cli.erase import erase_patient
from prostaflow.cli.gc import collect_garbage
from prostaflow.engine.locks import note_this_scheduler
from prostaflow.errors import UserError
from prostaflow.study.paths import ResultPaths
from small_study import edit_keeping_mtime, shifted
from support import contents, read_table, write_table

FILE, RESULTS = Path("study.yaml"), Path("results/s")


@pytest.fixture(autouse=True)
def in_folder(folder, monkeypatch):
    monkeypatch.chdir(folder)


def made_of(case):
    files = [path for path in RESULTS.rglob("*") if case in (path.parent.name, path.name.partition(".")[0])]
    return {path.read_bytes() for path in files if path.is_file()}


def written():
    return {name: content for name, content in contents(Path()).items() if not name.startswith(("ours/", FILE.name))}


def test_arrays_between_steps_share_the_stores_bytes_and_no_other_result_does(finished):
    for path in filter(Path.is_file, (finished / RESULTS).rglob("*")):
        stored = finished / ".store/objects" / (digest := sha256(path.read_bytes()).hexdigest())[:2] / digest
        is_array = path.parts[len(finished.parts) + 2 :][:2] in (("work", "prepared"), ("work", "probabilities"))
        assert (stored.exists() and path.samefile(stored)) == (is_array and not path.name.startswith("."))


def test_a_tested_patient_goes_with_every_table_copy_and_earlier_conversion(capsys):
    theirs, others = made_of("=1+1") | {(RESULTS / "tables/summary.csv").read_bytes()}, made_of("001")
    aside = Path("set-aside/s/then")
    for name in ("tables/cases.csv", "runs/gone/h/fold0/predictions/ours/=1+1.nii.gz", "tables/notes.txt"):
        (aside / name).parent.mkdir(parents=True, exist_ok=True)
        (aside / name).write_text("edited")
    (aside / "cohorts/ours/=1+1").mkdir(parents=True)
    mask = Path(shutil.copy("ours/4_mask.nii.gz", aside / "cohorts/ours/=1+1/mask.nii.gz"))
    edit_keeping_mtime(mask, shifted)
    rows = read_table(Path("ours/cases.csv"))
    rows[4]["mask"] = f"../{mask}"
    write_table(Path("ours/cases.csv"), rows)
    check_study(FILE, 1)
    theirs |= made_of("=1+1")
    before = contents(Path())
    erase_patient([FILE], "=1+1", removes=False)
    assert before.keys() <= contents(Path()).keys()
    erase_patient([FILE], "=1+1", removes=True)
    assert "No stored model learned" in capsys.readouterr().out
    left = written()
    assert left.pop(str(mask)) == before[str(mask)]
    assert [name for name, content in left.items() if content in theirs] == []
    assert others <= set(left.values())
    assert [name for name, content in left.items() if b"=1+1" in content or "=1+1" in name] == []
    assert contents(aside).keys() == {"tables/notes.txt", "cohorts/ours/=1+1/mask.nii.gz"}
    assert all(Path(name).read_bytes() == content for name, content in before.items() if name.startswith("ours/"))


def test_every_case_of_the_person_goes_and_their_models_are_named(capsys):
    theirs, others = made_of("001") | made_of("Müller 1"), made_of("NA")
    rows = read_table(Path("ours/cases.csv"))
    write_table(Path("ours/cases.csv"), [row | {"patient": f"P{n}" if n != 2 else "P0"} for n, row in enumerate(rows)])
    erase_patient([FILE], "Müller 1", removes=True)
    output, left = capsys.readouterr().out, written()
    assert "cases in s: ours/001, ours/Müller 1\n" in output
    assert "which stay:\n  results/s/runs/m/h/fold0/model\n" in output
    assert "results/s/runs/m/h/fold0/model/weights.safetensors" in left
    assert theirs.isdisjoint(left.values())
    assert others <= set(left.values())
    assert [name for name, content in left.items() if b"ller 1" in content] == []
    assert not os.path.exists("set-aside")


def test_a_patient_is_found_after_their_row_and_files_are_gone():
    theirs, rows = made_of("NA"), read_table(Path("ours/cases.csv"))
    os.remove(f"ours/{rows.pop(1)['image']}")
    write_table(Path("ours/cases.csv"), rows)
    erase_patient([FILE], "NA", removes=True)
    assert theirs.isdisjoint(written().values())


def test_results_are_erased_whose_records_another_studys_erasure_took():
    theirs = made_of("=1+1")
    shutil.rmtree(".store/records")
    shutil.rmtree(".store/objects")
    erase_patient([FILE], "=1+1", removes=True)
    assert [name for name, content in written().items() if b"=1+1" in content or content in theirs] == []


def test_gc_leaves_the_audit_whole_and_takes_a_dropped_ticket():
    tickets = Path(".snakemake/prostaflow/s/tickets")
    current = contents(tickets)
    (tickets / "dropped.json").write_text("{}")
    for plan in tickets.with_name("plans").iterdir():
        time.sleep(0.02)
        plan.touch()
    collect_garbage([FILE], "0d", removes=True)
    assert contents(tickets) == current
    audit_study(FILE)


def test_an_unknown_id_and_a_running_study_are_refused():
    with pytest.raises(UserError, match="no patient or case is called '002'"):
        erase_patient([FILE], "002", removes=True)
    note_this_scheduler(ResultPaths("s"))
    with pytest.raises(UserError, match="is running"):
        erase_patient([FILE], "001", removes=True)
