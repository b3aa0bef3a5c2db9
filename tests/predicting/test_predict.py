"""`predict` and `Predictor`, with a cascade's models."""

import gc
import json
import shutil

import highdicom
import numpy as np
import psutil
import pydicom
import pytest
from PIL import Image

from dicom_builders import edit_all, write_enhanced
from prostaflow.errors import UserError
from prostaflow.imaging.formats.nifti import read_nifti, write_nifti
from prostaflow.imaging.formats.phantom_files import write_dicom
from prostaflow.imaging.phantoms import make_phantom
from prostaflow.imaging.reading import read_volume
from prostaflow.predicting import Predictor
from prostaflow.scoring.metrics import dsc_pct
from small_study import RUNS, edit_keeping_mtime, fold_testing, shifted
from support import command, contents, read_table, run_study, stored_as


def test_one_folds_model_gives_the_pipelines_mask_and_a_seg_with_the_same_voxels(cascade, tmp_path):
    run, image = cascade / RUNS / "cv" / fold_testing(cascade, "c1"), read_nifti(cascade / "ours/1.nii.gz")
    write_dicom(image, tmp_path / "series")
    edit_all(tmp_path / "series", PatientSex="U", PatientBirthDate="00000000")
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
        "--slicer",
        cwd=tmp_path,
    )
    assert (tmp_path / "o/1.nii.gz").read_bytes() == (run / "predictions/ours/c1.nii.gz").read_bytes()
    expected = read_nifti(tmp_path / "o/1.nii.gz").voxels
    assert np.array_equal(read_nifti(tmp_path / "o/series.nii.gz").voxels, expected)
    sources = [pydicom.dcmread(path) for path in sorted((tmp_path / "series").iterdir())]
    seg = highdicom.seg.segread(tmp_path / "o/series.seg.dcm")
    assert seg.ReferencedSeriesSequence[0].SeriesInstanceUID == sources[0].SeriesInstanceUID
    assert len({tuple(segment.RecommendedDisplayCIELabValue) for segment in seg.SegmentSequence}) == 2
    assert np.array_equal(read_volume(tmp_path / "o/series.seg.nrrd").voxels, expected)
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


HOST = """
import json, os, signal, sys, warnings, gc
import highdicom, nibabel, pydicom, scipy.ndimage, scipy.sparse, skimage.exposure

def state():
    settings = pydicom.config.settings.reading_validation_mode, gc.get_threshold(), signal.getsignal(signal.SIGTERM)
    frameworks = {"torch", "tensorflow", "keras", "jax"} & sys.modules.keys()
    return dict(os.environ), list(warnings.filters), settings, frameworks, os.getcwd()

def refuse_malloc_tuning(event, arguments):
    assert event != "ctypes.dlsym" or arguments[1] != "mallopt"

before = state()
sys.addaudithook(refuse_malloc_tuning)
from prostaflow.predicting import Predictor
result = Predictor(sys.argv[1]).predict("series")
for name in ("a.nii.gz", "a.png", "a.dcm"):
    result.save(name)
assert state() == before, (state(), before)
print(json.dumps(result.volumes_ml))
"""


def test_from_python_it_gives_the_same_mask_and_changes_nothing_in_its_host(cascade, tmp_path):
    run = cascade / RUNS / "cv" / fold_testing(cascade, "c2")
    write_dicom(read_nifti(cascade / "ours/2.nii.gz"), tmp_path / "series")
    volumes = json.loads(command("python", "-c", HOST, run, cwd=tmp_path))
    assert np.array_equal(
        read_nifti(tmp_path / "a.nii.gz").voxels, read_nifti(run / "predictions/ours/c2.nii.gz").voxels
    )
    assert volumes["gland"] == pytest.approx(volumes["cg"] + volumes["pz"])


def test_a_predictor_outlives_its_killed_process_and_leaves_none_behind(cascade):
    def workers():
        return [child for child in psutil.Process().children() if "prostaflow.learning.worker" in child.cmdline()]

    predictor, scan = Predictor(cascade / RUNS / "final"), cascade / "ours/2.nii.gz"
    expected = predictor.predict(scan).labels
    workers()[0].kill()
    with pytest.raises(UserError, match="torch stopped"):
        predictor.predict(scan)
    assert np.array_equal(predictor.predict(scan).labels, expected)
    del predictor
    gc.collect()
    assert workers() == []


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
