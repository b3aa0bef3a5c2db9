"""status, trace, audit, export and verify, on the small study."""

import json
import re
import shutil
import subprocess
from dataclasses import replace

import pytest
from rocrate.rocrate import ROCrate

from prostaflow.audit.checks import Audit
from prostaflow.audit.crate import verify, write_manifest
from prostaflow.audit.leaks import leaks
from prostaflow.audit.pseudonyms import Pseudonyms
from prostaflow.audit.status import status
from prostaflow.errors import UserError
from prostaflow.pipeline.loading import load_study
from small_study import IDS, STUDY, TINY, edit_keeping_mtime, pretending_version, replace_one_byte, shifted
from support import REPOSITORY, command, contents, read_table, run_study, write_study

RUN = "results/s/runs/m/h/fold0"


@pytest.fixture
def load(folder, monkeypatch):
    monkeypatch.chdir(folder)
    return lambda: load_study(folder / "study.yaml")


def faults(study):
    return "\n".join(finding.text for finding in Audit(study).findings() if finding.is_fault)


def test_status_tells_done_stale_partial_and_missing_apart(folder, load):
    def states():
        return {run: (state, why) for run, state, why in status(load()).rows}

    assert states() == {"m/h/fold0": ("done", ""), "tables": ("done", "")}
    write_study(folder, **STUDY | {"models": {"m": TINY | {"epochs": 3}, "new": TINY}})
    assert states()["m/h/fold0"] == ("stale", "train/m/h/fold0: `epochs` was 2 and is 3")
    assert states()["new/h/fold0"] == ("missing", "")
    write_study(folder, **STUDY)
    (folder / "results/s/receipts/score/m/h/fold0.json").unlink()
    assert states()["m/h/fold0"] == ("partial", "score has not run")
    edit_keeping_mtime(folder / "ours/0_mask.nii.gz", shifted)
    assert states()["m/h/fold0"] == ("stale", "convert/ours: ours/0_mask.nii.gz changed")
    assert re.search(r"holds \d+\.\d MB", run_study(folder, verb="status")[0])


def test_trace_reaches_the_raw_files_settings_code_and_versions(folder):
    model = command("prostaflow", "trace", folder / RUN / "model")
    assert set(re.findall(r"read raw +\w+ +ours/(\d)", model)) == {"0", "1", "2"}
    assert all(words in model for words in ('"learning_rate": 0.006', "learning.networks.compact", "torch 2."))
    replace_one_byte(folder / "ours/4.raw")
    table = command("prostaflow", "trace", "results/s/tables/summary.csv", cwd=folder)
    assert set(re.findall(r"read raw +\w+ +ours/(\d)", table)) == set("012345")
    assert re.findall(r"(\S+)  ALTERED", table) == ["ours/4.mhd"]
    assert "not among a study's results" in command("prostaflow", "trace", folder / "study.yaml", fails=True)


def test_one_changed_byte_in_any_file_fails_the_audit_by_that_files_name(folder, load):
    study = load()
    assert faults(study) == ""
    raw = [path for path in (folder / "ours").rglob("*") if path.is_file() and path.name != "cases.csv"]
    results = [path for path in (folder / "results").rglob("[!.]*") if path.is_file()]
    stored = [next(folder.glob(".store/objects/*/*")), next(folder.glob(".store/records/**/record.json"))]
    assert len(raw + results) > 80
    for path in raw + results + stored:
        replace_one_byte(path, at=1)
        assert str(path.relative_to(folder)) in faults(study)
        replace_one_byte(path, at=1)
    assert faults(study) == ""


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda f: (f / RUN / "model/model.json").unlink(), "model.json is missing"),
        (lambda f: (f / "ours/5/0014.dcm").unlink(), "ours/5 lacks 1 of its 14 files"),
        (lambda f: (f / RUN / "predictions/ours/extra.nii.gz").touch(), "extra.nii.gz was not made by this study"),
        (lambda f: write_study(f, **STUDY, seed=1), "the study file or ours/cases.csv has changed"),
        (lambda f: shutil.rmtree(f / "results"), "Finish the study"),
    ],
)
def test_other_faults_fail_the_audit_which_changes_nothing(folder, change, message):
    change(folder)
    before = contents(folder)
    assert message in run_study(folder, verb="audit", fails=True)[0]
    assert contents(folder) == before


def test_a_patient_on_both_sides_fails_the_audit(load):
    study = load()
    (split,) = study.splits
    one_patient = study.patient_of | {split.train[0]: study.patient_of[split.test[0]]}
    assert f"learned from {split.train[0]} and is tested on {split.test[0]}" in faults(
        replace(study, patient_of=one_patient)
    )


def test_a_study_made_with_other_versions_passes_and_says_so(folder, tmp_path):
    output, _ = run_study(folder, verb="audit", env=pretending_version(tmp_path, "torch", "99.0"))
    assert re.search(r"note: made with torch 2\S+ \(now 99.0\)", output)


def test_recomputing_reports_identical_and_changes_nothing(folder):
    before = contents(folder)
    output, _ = run_study(folder, "--recompute", "m/h/fold0", verb="audit")
    assert re.findall(r"note: (\w+)/m/h/fold0: identical", output) == ["train", "infer", "postprocess", "score"]
    assert "Training on" in output
    assert contents(folder) == before
    assert "no step matches" in run_study(folder, "--recompute", "nothing", verb="audit", fails=True)[0]


def test_recomputing_with_other_code_reports_how_far_the_scores_move(folder, tmp_path):
    shutil.copytree(REPOSITORY / "workflow_scripts", tmp_path / "code")
    source = tmp_path / "code/prostaflow/imaging/postprocessing.py"
    source.write_text(source.read_text().replace("> settings.threshold", "> 0.9"))
    output, _ = run_study(
        folder, "--recompute", "postprocess", verb="audit", env={"PYTHONPATH": str(tmp_path / "code")}
    )
    assert re.search(r"postprocess/m/h/fold0: 3 of 3 files differ. Made on .*threads: 1.*other code", output)
    assert float(re.search(r"score/m/h/fold0: .* by at most (\S+) in dsc_pct", output)[1]) > 0.1


def test_an_export_has_no_scans_ids_or_paths_and_checks_out_elsewhere(folder, tmp_path):
    run_study(folder, "crate", verb="export")
    assert "overwrites nothing" in run_study(folder, "crate", verb="export", fails=True)[0]
    crate = (folder / "crate").rename(tmp_path / "elsewhere")
    files = contents(crate)
    assert {entity.id for entity in ROCrate(crate).data_entities} == files.keys() - {"ro-crate-metadata.json"}
    assert (
        files["runs/m/h/fold0/model/weights.safetensors"] == (folder / RUN / "model/weights.safetensors").read_bytes()
    )
    assert not [name for name in files if name.endswith((".gz", ".npy", ".png"))]
    text = "".join(content.decode() for name, content in files.items() if not name.endswith("safetensors"))
    private = [
        "Müller",
        json.dumps("Müller")[1:-1],
        "a/b",
        "a%2Fb",
        "=1+1",
        "$(y)",
        "/NA/",
        "ours/0",
        ".mhd",
        str(tmp_path),
    ]
    assert [word for word in private if word in text] == []
    real = {row["pseudonym"]: row["original"].lstrip("'") for row in read_table(folder / "crate.pseudonyms.csv")}
    assert {real[row["case"]] for row in read_table(crate / "tables/cases.csv")} == set(IDS[3:])
    shutil.rmtree(folder)
    command("prostaflow", "verify", crate)
    subprocess.run(["sha256sum", "--check", "--quiet", "manifest-sha256.txt"], cwd=crate, check=True)
    (crate / "tables/cases.csv").write_text(re.sub(r",ok,[\d.]+,", ",ok,1.0,", files["tables/cases.csv"].decode()))
    assert "tables/cases.csv is altered" in command("prostaflow", "verify", crate, fails=True)
    write_manifest(crate)
    assert "does not follow from tables/cases.csv" in verify(crate)[0]


def test_a_training_on_files_of_no_known_case_fails_the_audit(load):
    study = load()
    cohort = study.cohorts["ours"]
    forgetful = replace(
        study, cohorts={"ours": replace(cohort, cases=[case for case in cohort.cases if case.id != "001"])}
    )
    audit = Audit(forgetful)
    assert "cannot be traced" in "".join(leaks(forgetful, audit.chain, audit.patient_of))


def test_two_patients_that_the_tables_should_count_as_one_fail_the_audit(load):
    study = load()
    first, second, _ = study.splits[0].test
    assert "as two patients" in faults(replace(study, patient_of=study.patient_of | {first: study.patient_of[second]}))


@pytest.mark.parametrize(
    "path", ["/data/Smith/t2.nii", "results/s/cohorts/ours/Smith/mask.nii.gz", "results/s/new/001/x"]
)
def test_a_path_or_column_with_no_pseudonym_is_refused(load, path):
    study = load()
    names = Pseudonyms(study, study.patient_of)
    with pytest.raises(UserError, match="no pseudonym"):
        names.path(path)
    with pytest.raises(UserError, match="`mrn` has no pseudonym"):
        names.row({"cohort": "ours", "case": "001", "patient": "001", "mrn": "7"})


@pytest.fixture(scope="module")
def exported(finished, tmp_path_factory):
    crate = tmp_path_factory.mktemp("exported") / "crate"
    run_study(finished, crate, verb="export")
    return crate


@pytest.mark.parametrize("hides_it", [False, True])
@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("settings.json", '"seed": 0', '"seed": 1'),
        ("settings.json", '"epochs": "2"', '"epochs": "200"'),
        ("settings.json", '"learning_rate": 0.006', '"learning_rate": 0.001'),
        ("settings.json", '"task": "zones"', '"task": "cascade"'),
        ("splits.csv", ",train,", ",unused,"),
        ("splits.csv", ",train,", ",trained,"),
        ("splits.csv", ",test,", ",excluded,"),
        ("splits.csv", "setup,", "other,"),
    ],
)
def test_altered_settings_or_splits_fail_verification_with_a_new_manifest_too(
    exported, tmp_path, name, old, new, hides_it
):
    crate = shutil.copytree(exported, tmp_path / "crate")
    assert verify(crate) == []
    (crate / name).write_text((crate / name).read_text().replace(old, new, 1))
    if hides_it:
        records = json.loads((crate / "records.json").read_text())
        (crate / "records.json").write_text(json.dumps([record for record in records if record["job"] != "export"]))
    write_manifest(crate)
    assert re.search(f"{name}|not as an export writes them", "".join(verify(crate)))
