"""A cascade with folds and a final model, and `predict` with its models."""

import json
import shutil
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import highdicom
import numpy as np
import pydicom
import pytest
from PIL import Image

import probes
from dicom_builders import write_enhanced
from prostaflow.imaging.nifti import read_nifti, write_nifti
from prostaflow.imaging.phantom_files import write_dicom
from prostaflow.imaging.phantoms import make_phantom
from prostaflow.imaging.reading import read_volume
from prostaflow.scoring.metrics import dsc_pct
from small_study import edit_keeping_mtime, shifted
from support import command, contents, read_table, run_study, stored_as, write_phantom_cohort, write_study

MODEL = {"recipe": "compact", "width": 8, "depth": 3, "size": 32, "epochs": 1, "gland_stage": {"epochs": 3}}
RUNS = "results/s/runs/m"


@pytest.fixture(scope="module")
def cascade(tmp_path_factory):
    """`glands` has no zones. Its case g0 is also `ours`' c0."""
    folder = tmp_path_factory.mktemp("cascade")
    write_phantom_cohort(folder / "ours", ["c0", "c1", "c2", "c3"])
    write_phantom_cohort(folder / "glands", ["g0", "g1", "g2"], scanner="b")
    for name in ("0.nii.gz", "0_mask.nii.gz"):
        shutil.copy(folder / "ours" / name, folder / "glands")
    for path in folder.glob("glands/*_mask.nii.gz"):
        edit_keeping_mtime(path, lambda mask: mask.holding(np.sign(mask.voxels)))
    cohorts = {
        "ours": {"cases": "ours/cases.csv", "labels": {"pz": 1, "cg": 2}},
        "glands": {"cases": "glands/cases.csv"},
    }
    setups = {
        "cv": {"train": ["ours", "glands"], "test": "ours"},
        "final": {"train": ["ours", "glands"], "split": "none"},
    }
    write_study(folder, task="cascade", cohorts=cohorts, setups=setups, models={"m": MODEL})
    run_study(folder)
    return folder


def fold_testing(folder, case):
    (row,) = (
        row for row in read_table(folder / "results/s/splits.csv") if (row["case"], row["role"]) == (case, "test")
    )
    return f"fold{row['fold']}"


def trained_on(folder, run):
    receipt = json.loads((folder / f"results/s/receipts/train/{run}.json").read_text())
    return {path.split("/")[-2] for path in receipt["files"] if path.endswith("target.npy")}


def test_a_cascade_scores_three_regions_and_each_stage_learns_from_what_it_may(cascade):
    summary = {
        row["region"]: float(row["dsc_pct_mean"]) for row in read_table(cascade / "results/s/tables/summary.csv")
    }
    assert summary.keys() == {"gland", "cg", "pz"}
    assert min(summary.values()) > 60
    fold = fold_testing(cascade, "c0")
    zones = trained_on(cascade, f"m/cv/{fold}")
    assert len(zones) == 2
    assert trained_on(cascade, f"m@gland/cv/{fold}") == zones | {"g1", "g2"}
    assert trained_on(cascade, "m@gland/final/fold0") == {"c0", "c1", "c2", "c3", "g0", "g1", "g2"}
    assert contents(cascade / RUNS / "final/fold0/model", "[!.]*").keys() == {
        "model.json",
        "weights.safetensors",
        "gland.safetensors",
    }
    assert "Nothing to be done" in run_study(cascade)[0]
    assert run_study(cascade, verb="status")[0].count(" done ") == 4
    run_study(cascade, cascade.parent / "crate", verb="export")


def test_no_reference_reaches_a_cascades_prediction(cascade, tmp_path):
    folder = shutil.copytree(cascade, tmp_path / "copy")
    run = f"{RUNS}/cv/{fold_testing(cascade, 'c1')}"
    edit_keeping_mtime(folder / "ours/1_mask.nii.gz", lambda mask: mask.holding(np.roll(mask.voxels, 20, axis=2)))
    assert not {"fit", "train", "infer", "postprocess"} & run_study(folder, f"{run}/scores.csv")[1].keys()
    assert contents(folder / run / "predictions") == contents(cascade / run / "predictions")


def test_one_folds_model_gives_the_pipelines_mask_and_a_seg_with_the_same_voxels(cascade, tmp_path):
    run, image = cascade / RUNS / "cv" / fold_testing(cascade, "c1"), read_nifti(cascade / "ours/1.nii.gz")
    write_dicom(image, tmp_path / "series")
    write_enhanced(tmp_path / "series", tmp_path / "enhanced", np.random.default_rng(0).permutation(14))
    model = shutil.copytree(run / "model", tmp_path / "model")
    command(
        "prostaflow",
        "predict",
        model,
        cascade / "ours/1.nii.gz",
        "series",
        "enhanced",
        "--out",
        "o",
        "--seg",
        cwd=tmp_path,
    )
    assert (tmp_path / "o/1.nii.gz").read_bytes() == (run / "predictions/ours/c1.nii.gz").read_bytes()
    expected = read_nifti(tmp_path / "o/1.nii.gz").voxels
    assert np.array_equal(read_nifti(tmp_path / "o/series.nii.gz").voxels, expected)
    sources = [pydicom.dcmread(path) for path in sorted((tmp_path / "series").iterdir())]
    seg = highdicom.seg.segread(tmp_path / "o/series.seg.dcm")
    assert seg.ReferencedSeriesSequence[0].SeriesInstanceUID == sources[0].SeriesInstanceUID
    assert "not for diagnosis" in seg.SeriesDescription
    uids = [source.SOPInstanceUID for source in sources]
    assert np.array_equal(seg.get_pixels_by_source_instance(uids, combine_segments=True), expected)
    scores = command("prostaflow", "score", "o/enhanced.seg.dcm", "o/1.nii.gz", "--label", 1, "--json", cwd=tmp_path)
    assert json.loads(scores)["dsc_pct"] == 100
    row = read_table(tmp_path / "o/volumes.csv")[0]
    assert [float(row[name]) for name in ("gland_ml", "pz_ml", "pz_ratio")] == pytest.approx(
        [(expected > 0).sum() * 0.00625, (expected == 1).sum() * 0.00625, (expected == 1).sum() / (expected > 0).sum()],
        abs=0.001,
    )
    assert Image.open(tmp_path / "o/1.png").width > 700


def test_an_ensemble_finds_glands_anywhere_flags_doubt_and_outlives_a_bad_scan(cascade, tmp_path):
    image, zones = make_phantom("a", 9)
    changes = {
        "usual": lambda each: each,
        "turned": lambda each: stored_as(each, (2, 0, 1), (0, 1)),
        "narrow": lambda each: each.holding(each.voxels[:, 22:-22, 20:-20]),
        "off_centre": lambda each: each.holding(np.pad(each.voxels, [(0, 0), (0, 130), (150, 0)])),
    }
    scans = {name: change(image) for name, change in changes.items()}
    scans["noise"] = image.holding(np.random.default_rng(0).integers(0, 99, image.voxels.shape, dtype=np.int16))
    for name, scan in scans.items():
        (tmp_path / name).mkdir()
        write_nifti(scan, tmp_path / name / "t2.nii.gz")
    (tmp_path / "bad.nii").write_bytes(b"damaged")
    arguments = ("predict", cascade / RUNS / "cv", "bad.nii", *(f"{name}/t2.nii.gz" for name in scans), "--out", "o")
    output = command("prostaflow", *arguments, cwd=tmp_path, fails=True)
    assert all(words in output for words in ("not for diagnosis", "bad: FAILED", "1 of 6 scans failed"))
    rows = {row["name"]: row for row in read_table(tmp_path / "o/volumes.csv")}
    assert (rows["bad"]["status"], rows["noise_t2"]["status"]) == ("failed", "doubtful")
    assert 0 < float(rows["usual_t2"]["gland_disagreement_pct"]) < 15
    for name, change in changes.items():
        assert dsc_pct(read_nifti(tmp_path / f"o/{name}_t2.nii.gz").voxels > 0, change(zones).voxels > 0) > 85
    usual, turned = (read_volume(tmp_path / f"o/{name}_t2.nii.gz") for name in ("usual", "turned"))
    assert np.array_equal(turned.on_grid_of(usual).voxels, usual.voxels)


def test_predict_overwrites_no_input_and_no_other_scans_mask(cascade, tmp_path):
    for number in "01":
        (tmp_path / number).mkdir()
        shutil.copy(cascade / f"ours/{number}.nii.gz", tmp_path / number / "t2.nii.gz")
    model, before = cascade / RUNS / "final", contents(tmp_path)
    for scan, message in (("0/t2.nii.gz", "is an input"), ("1/t2.nii.gz", "exists")):
        assert message in command("prostaflow", "predict", model, scan, "--out", "0", cwd=tmp_path, fails=True)
    assert contents(tmp_path) == before
    command("prostaflow", "predict", model, "0/t2.nii.gz", "--out", "o", cwd=tmp_path)
    command(
        "prostaflow",
        "predict",
        model,
        "1/t2.nii.gz",
        "--gland",
        cascade / "ours/1_mask.nii.gz",
        "--out",
        "o",
        cwd=tmp_path,
    )
    assert [row["name"] for row in read_table(tmp_path / "o/volumes.csv")] == ["t2", "1_t2"]
    assert np.array_equal(read_nifti(tmp_path / "o/1_t2.nii.gz").voxels > 0, make_phantom("a", 1)[1].voxels > 0)
    (tmp_path / "0/t2.nii.gz").unlink()
    before = contents(tmp_path / "o")
    assert "no such file" in command(
        "prostaflow", "predict", model, "0/t2.nii.gz", "--out", "o", cwd=tmp_path, fails=True
    )
    assert contents(tmp_path / "o") == before


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda model: (model / "gland.safetensors").write_bytes(b"cut"), "not a whole model"),
        (lambda model: (model / "model.json").write_text('{"format": 2}'), "newer prostaflow"),
        (lambda model: (model / "model.json").unlink(), "holds no model"),
    ],
)
def test_a_damaged_model_is_refused(cascade, tmp_path, damage, message):
    damage(shutil.copytree(cascade / RUNS / "final/fold0/model", tmp_path / "model"))
    assert message in command("prostaflow", "predict", "model", "scan.nii", "--out", "o", cwd=tmp_path, fails=True)


def test_the_same_from_python(cascade, tmp_path):
    run = cascade / RUNS / "cv" / fold_testing(cascade, "c2")
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        volumes = pool.submit(
            probes.predicted, str(run), str(cascade / "ours/2.nii.gz"), tmp_path / "a.nii.gz"
        ).result()
    assert (tmp_path / "a.nii.gz").read_bytes() == (run / "predictions/ours/c2.nii.gz").read_bytes()
    assert volumes["gland"] == pytest.approx(volumes["cg"] + volumes["pz"])


def refusal(folder):
    return command("prostaflow", "predict", f"{RUNS}/cv", "ours/0.nii.gz", "--out", "o", cwd=folder, fails=True)


def test_folds_with_different_settings_are_not_averaged(cascade, tmp_path):
    folder = shutil.copytree(cascade, tmp_path / "copy")
    (folder / "study.yaml").write_text((folder / "study.yaml").read_text().replace("epochs: 1", "epochs: 2"))
    run_study(folder, f"{RUNS}/cv/fold0/model")
    assert "fold0 and fold1 were made with different `" in refusal(folder)


def test_a_stale_or_missing_fold_is_not_averaged(cascade, tmp_path):
    folder = shutil.copytree(cascade, tmp_path / "copy")
    tested = fold_testing(cascade, "c1")
    (trained,) = {"fold0", "fold1"} - {tested}
    edit_keeping_mtime(folder / "ours/1_mask.nii.gz", shifted)
    run_study(folder, f"{RUNS}/cv/{tested}/model")
    assert f"{trained} is stale, as results/s/cohorts/ours/c1/" in refusal(folder)
    shutil.rmtree(folder / RUNS / "cv" / trained)
    assert f"lacks {trained}" in refusal(folder)
