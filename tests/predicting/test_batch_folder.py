"""What `predict` does to the files that are in its folder already."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from prostaflow.imaging.formats.nifti import read_nifti
from prostaflow.imaging.formats.phantom_files import write_dicom
from small_study import edit_keeping_mtime, shifted
from support import REPOSITORY, command, contents, read_table


@pytest.fixture
def predict(finished, tmp_path):
    def run(scans, *options, **keywords):
        """`scans` has each path with the number of the case whose gland it is given."""
        glands = [word for number in scans.values() for word in ("--gland", finished / f"ours/{number}_mask.nii.gz")]
        model = finished / "results/s/runs/m/h"
        return command(
            "prostaflow", "predict", model, *scans, *glands, "--out", "o", *options, cwd=tmp_path, **keywords
        )

    return run


def set_aside(folder):
    return {name.partition("/")[2]: content for name, content in contents(folder / "o/set-aside").items()}


def test_a_corrected_mask_and_an_earlier_seg_are_kept(finished, predict, tmp_path):
    write_dicom(read_nifti(finished / "ours/0.nii.gz"), tmp_path / "series")
    predict({"series": 0}, "--seg")
    first = contents(tmp_path / "o")
    edit_keeping_mtime(tmp_path / "o/series.nii.gz", shifted)
    corrected = (tmp_path / "o/series.nii.gz").read_bytes()
    assert "Set aside in o/set-aside/" in predict({"series": 0})
    assert set_aside(tmp_path) == {"series.nii.gz": corrected}
    assert first.items() <= contents(tmp_path / "o").items()
    predict({"series": 1})
    assert set_aside(tmp_path) == {"series.nii.gz": corrected, "series.seg.dcm": first["series.seg.dcm"]}
    assert not (tmp_path / "o/series.seg.dcm").exists()


def test_calls_at_the_same_time_lose_no_row_and_no_mask(finished, predict, tmp_path):
    batches = [{f"{site}/t{number}.nii.gz": number for number in range(4)} for site in "ab"]
    for scan, number in (batches[0] | batches[1]).items():
        (tmp_path / scan).parent.mkdir(exist_ok=True)
        shutil.copy(finished / f"ours/{number}.nii.gz", tmp_path / scan)
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(predict, batches))
    rows = read_table(tmp_path / "o/volumes.csv")
    assert sorted(row["scan"] for row in rows) == [str(tmp_path / scan) for batch in batches for scan in batch]
    assert {f"{row['name']}.nii.gz" for row in rows} == contents(tmp_path / "o", "*.nii.gz").keys()


def test_a_corrupt_scan_does_not_keep_the_row_of_the_scan_that_had_its_path(finished, predict, tmp_path):
    shutil.copy(finished / "ours/0.nii.gz", tmp_path / "t2.nii.gz")
    predict({"t2.nii.gz": 0})
    earlier = contents(tmp_path / "o", "t2.*")
    (tmp_path / "t2.nii.gz").write_bytes(b"another patient's, cut short")
    predict({"t2.nii.gz": 0}, fails=True)
    assert [(row["status"], row["gland_ml"]) for row in read_table(tmp_path / "o/volumes.csv")] == [("failed", "")]
    assert (set_aside(tmp_path), contents(tmp_path / "o", "t2.*")) == (earlier, {})


def test_a_model_whose_networks_code_has_changed_is_refused(finished, predict, tmp_path):
    shutil.copytree(REPOSITORY / "workflow_scripts", tmp_path / "code")
    layers, env = tmp_path / "code/prostaflow/learning/networks/torch_layers.py", {"PYTHONPATH": str(tmp_path / "code")}
    layers.write_text(layers.read_text() + "# a comment\n")
    predict({finished / "ours/0.nii.gz": 0}, env=env)
    layers.write_text(layers.read_text().replace("nn.ReLU", "nn.SiLU"))
    assert "has changed since it was trained" in predict({finished / "ours/0.nii.gz": 0}, env=env, fails=True)


def test_a_table_is_segmented_once_and_only_what_changed_or_was_cut_off_is_done_again(folder):
    def predict(model="results/s/runs/m/h"):
        return command("prostaflow", "predict", model, "ours/cases.csv", "--out", "o", cwd=folder)

    assert "done before" not in predict()
    first = contents(folder / "o", "*.nii.gz")
    assert first["a%2Fb.nii.gz"] == (folder / "results/s/runs/m/h/fold0/predictions/ours/a%2Fb.nii.gz").read_bytes()
    # As if killed after the last scan's files were in place, and before its row was.
    table = folder / "o/volumes.csv"
    table.write_text("".join(table.read_text().splitlines(keepends=True)[:-1]))
    (folder / "o/001.png").unlink()
    shutil.copy(folder / "ours/0_mask.nii.gz", folder / "ours/1_mask.nii.gz")
    assert "3 of 6 scans were done before" in predict()
    assert [name for name, mask in contents(folder / "o", "*.nii.gz").items() if mask != first[name]] == ["NA.nii.gz"]
    assert len(read_table(table)) == 6
    other = shutil.copytree(folder / "results/s/runs/m/h/fold0/model", folder / "other") / "model.json"
    other.write_text(other.read_text().replace('"threshold": 0.5', '"threshold": 0.6'))
    assert "done before" not in predict("other")
