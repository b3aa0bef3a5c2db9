import json
import os

import numpy as np
import pytest
import SimpleITK as sitk

from dicom_builders import write_seg
from prostaflow.imaging.formats.itk_formats import write_itk
from prostaflow.imaging.formats.nifti import write_nifti
from prostaflow.imaging.formats.phantom_files import write_dicom
from prostaflow.imaging.phantoms import make_phantom
from small_study import write_small_study
from support import command, stored_as, volume_of


@pytest.fixture
def masks(tmp_path):
    reference = np.zeros((16, 40, 90), np.uint8)
    reference[3:13, 10:30, 10:30] = 2
    prediction = reference.copy()
    prediction[6:10, 17:23, 70:76] = 1
    write_itk(volume_of(reference, (3, 0.5, 0.5)), tmp_path / "reference.mha")
    write_nifti(stored_as(volume_of(prediction, (3, 0.5, 0.5)), (1, 0, 2), (2,)), tmp_path / "prediction.nii.gz")
    return tmp_path / "prediction.nii.gz", tmp_path / "reference.mha"


def test_score_takes_all_labels_as_one_region_unless_told(masks):
    note, scores = command("prostaflow", "score", *masks, "--json").splitlines()
    assert "holds the labels 1 (144 voxels), 2 (4,000 voxels), which are merged" in note
    scores = json.loads(scores)
    assert list(scores) == ["dsc_pct", "hd_mm", "hd95_mm", "surface_dice_pct", "assd_mm", "ravd_pct"]
    assert [round(scores[name], 1) for name in ("dsc_pct", "hd_mm", "hd95_mm", "ravd_pct")] == [98.2, 23, 21, 3.6]
    assert "100.00" in command("prostaflow", "score", *masks, "--label", 2)
    assert "no voxels labelled 1" in command("prostaflow", "score", *masks, "--label", 1, fails=True)


def test_score_gives_a_row_a_region_with_each_sides_own_labels(tmp_path):
    image, zones = make_phantom("a", 0)
    write_dicom(image, tmp_path / "t2")
    write_seg(tmp_path / "t2", tmp_path / "seg.dcm", {"TZ": zones.voxels == 2, "PZ": zones.voxels == 1})
    write_nifti(zones, tmp_path / "zones.nii")

    def dsc(*options):
        rows = json.loads(command("prostaflow", "score", "zones.nii", "seg.dcm", "--json", *options, cwd=tmp_path))
        return {region: row["dsc_pct"] for region, row in rows.items()}

    assert dsc("--label=pz=1", "--label=gland=1,2") == {"pz": 0, "gland": 100}
    assert dsc("--prediction-label=pz=1", "--reference-label=pz=PZ") == {"pz": 100}


def test_score_does_not_merge_many_organs(masks):
    write_nifti(volume_of(np.arange(90, dtype=np.uint8) // 3 * np.ones((16, 40, 1), np.uint8), (3, 0.5, 0.5)), masks[0])
    assert "and 21 more, which are not one region" in command("prostaflow", "score", *masks, fails=True)


def test_score_refuses_masks_on_different_grids(masks):
    write_nifti(volume_of(np.ones((16, 40, 90), np.uint8)), masks[0])
    assert "is not on the grid of" in command("prostaflow", "score", *masks, fails=True)


def test_convert_writes_nifti_and_over_no_other_file(tmp_path):
    image, out = make_phantom("a", 0)[0], tmp_path / "new/scan.nii.gz"
    write_dicom(image, tmp_path / "dicom")
    command("prostaflow", "convert", tmp_path / "dicom", out)
    assert np.array_equal(sitk.GetArrayFromImage(sitk.ReadImage(out)), image.voxels)
    written = out.read_bytes()
    command("prostaflow", "convert", tmp_path / "dicom", out)
    (tmp_path / "mask.nii").write_text("an afternoon's work")
    assert "overwrites nothing" in command("prostaflow", "convert", out, tmp_path / "mask.nii", fails=True)
    assert (tmp_path / "mask.nii").read_text() == "an afternoon's work"
    assert "is the input itself" in command("prostaflow", "convert", out, out, fails=True)
    (tmp_path / "dicom/0005.dcm").unlink()
    assert "A slice may be missing" in command("prostaflow", "convert", tmp_path / "dicom", out, fails=True)
    assert out.read_bytes() == written


def test_a_folder_whose_name_is_not_utf8_is_read_or_refused_with_the_remedy(tmp_path):
    write_small_study(tmp_path / "study")
    folder = (tmp_path / "study").rename(tmp_path / os.fsdecode(b"M\xfcller"))
    command("prostaflow", "convert", folder / "ours/5", tmp_path / "dicom.nii")
    refused = [("init", folder), ("convert", folder / "ours/4.mhd", "a.nii")]
    for arguments in (*refused, ("check", folder / "study.yaml"), ("run", folder / "study.yaml")):
        assert "not UTF-8 text. Rename" in command("prostaflow", *arguments, cwd=tmp_path, fails=True)
    assert r"M\xfcller is not UTF-8" in command("prostaflow", "run", "study.yaml", cwd=folder, fails=True)


def test_score_and_convert_load_no_package_that_a_library_merely_could_use(masks, tmp_path):
    def imports(*arguments):
        return command("prostaflow", *arguments, env={"PYTHONPROFILEIMPORTTIME": "1"})

    scoring = imports("score", masks[0], masks[0])
    assert "nibabel.nifti1" in scoring
    assert "pydicom.dataset" not in scoring
    write_dicom(make_phantom("a", 0)[0], tmp_path / "dicom")
    converting = imports("convert", tmp_path / "dicom", tmp_path / "scan.nii")
    assert "pydicom.dataset" in converting
    assert "requests.api" not in converting
    assert "tqdm.std" not in converting
