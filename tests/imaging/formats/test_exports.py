"""Scans in the forms that anonymisers, archives and old programs leave them in."""

import shutil
import zipfile

import nibabel
import numpy as np
import pydicom
import pytest
import SimpleITK as sitk
from pydicom.data import get_testdata_file

from dicom_builders import edit, edit_all
from prostaflow.engine.sources import source_files
from prostaflow.errors import UserError
from prostaflow.imaging.formats import archives
from prostaflow.imaging.formats.dicom_frames import DicomFile
from prostaflow.imaging.formats.dicom_patient import PatientIds
from prostaflow.imaging.formats.nifti import write_nifti
from prostaflow.imaging.formats.phantom_files import write_dicom
from prostaflow.imaging.reading import read_scan
from support import volume_of

SCAN = volume_of(np.random.default_rng(0).integers(0, 900, (6, 64, 48), dtype=np.uint16))


@pytest.fixture
def scan(tmp_path):
    write_dicom(SCAN, tmp_path / "scan")
    return tmp_path / "scan"


def assert_read(source, voxels=SCAN.voxels):
    found = read_scan(source, must_be_t2=True)
    assert np.array_equal(found.voxels, voxels)
    assert np.allclose(found.affine, SCAN.affine, atol=1e-4)


@pytest.mark.parametrize("kind", ["LOCALIZER", "PROJECTION IMAGE"])
def test_a_localizer_in_the_series_is_left_out(scan, kind):
    tags = {"ImageType": ["DERIVED", "SECONDARY", kind], "ImageOrientationPatient": [0, 1, 0, 0, 0, -1]}
    edit(scan / "0001.dcm", scan / "0000.dcm", **tags)
    assert_read(scan)


def test_monochrome1_is_inverted(scan):
    edit_all(scan, PhotometricInterpretation="MONOCHROME1")
    assert_read(scan, SCAN.voxels.max() - SCAN.voxels)


def test_slices_with_a_series_uid_each_are_one_series_if_none_is_missing(scan):
    for number, path in enumerate(scan.iterdir()):
        edit(path, SeriesInstanceUID=f"1.{number}")
        edit(path, scan / f"other{number}", SeriesInstanceUID=f"2.{number}", SeriesNumber=7, SeriesDescription="ADC")
    assert_read(scan)
    (scan / "0003.dcm").unlink()
    with pytest.raises(UserError, match="A slice may be missing"):
        assert_read(scan)


def test_a_zipped_series_is_read_in_place_within_the_limits(scan, tmp_path, monkeypatch):
    edit_all(scan, PatientID="H17")
    zipped = tmp_path / shutil.make_archive(tmp_path / "t2", "zip", tmp_path, "scan")
    shutil.rmtree(scan)
    assert_read(zipped)
    assert PatientIds().of(str(zipped), None) == "H17"
    with zipfile.ZipFile(zipped, "a") as opened:
        opened.writestr("../outside", "")
    with pytest.raises(UserError, match="lies outside it"):
        assert_read(zipped)
    monkeypatch.setattr(archives, "MAX_BYTES", 10_000)
    with pytest.raises(UserError, match="past the limit"):
        assert_read(zipped)


@pytest.mark.parametrize("name", ["t2.hdr", "t2.img", "t2.hdr.gz"])
def test_nifti_in_two_files_is_one_input(tmp_path, name):
    write_nifti(SCAN, tmp_path / "one.nii")
    nibabel.save(nibabel.Nifti1Pair.from_image(nibabel.load(tmp_path / "one.nii")), tmp_path / name)
    assert_read(tmp_path / name)
    assert len(source_files(str(tmp_path / name))) == 2


def test_anatomical_orientation_alone_is_refused_with_a_matrix_that_itk_agrees_with(tmp_path):
    image = sitk.DICOMOrient(sitk.GetImageFromArray(SCAN.voxels), "ASL")
    sitk.WriteImage(image, header := tmp_path / "t2.mhd")
    (matrix,) = (line for line in header.read_text().splitlines() if line.startswith("TransformMatrix"))
    header.write_text(header.read_text().replace(f"{matrix}\n", ""))
    with pytest.raises(UserError, match=f"as in ITK, add `{matrix.replace('-0', '0')}`"):
        read_scan(header)


@pytest.mark.parametrize(
    "tags",
    [
        {"SeriesDescription": "ep2d_diff_tra_ADC"},
        {"SeriesDescription": "", "ImageType": ["DERIVED", "PRIMARY", "DIFFUSION", "ADC"]},
        {"SeriesDescription": "AX T1 FSE"},
        {"SeriesDescription": "T2 map"},
        {"Modality": "CT"},
    ],
)
def test_another_contrast_is_no_t2(scan, tags):
    edit_all(scan, SeriesDescription="AX FSE prostate")
    assert_read(scan)
    edit_all(scan, **tags)
    with pytest.raises(UserError, match=r"where the T2 was expected.*any_contrast"):
        assert_read(scan)
    assert np.array_equal(read_scan(scan).voxels, SCAN.voxels)


def test_twelve_bit_jpeg_is_decoded_as_gdcm_does_and_refused_if_cut_short():
    path = get_testdata_file("JPGExtended.dcm", download=False)
    dataset = pydicom.dcmread(path)
    assert np.abs(DicomFile(dataset, "a").planes.astype(int) - sitk.GetArrayFromImage(sitk.ReadImage(path))).max() <= 1
    dataset.PixelData = pydicom.encaps.encapsulate([next(pydicom.encaps.generate_frames(dataset.PixelData))[:3000]])
    with pytest.raises(UserError, match="damaged"):
        _ = DicomFile(dataset, "a").planes
