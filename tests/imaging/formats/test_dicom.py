import shutil
import subprocess

import dcm2niix
import nibabel
import numpy as np
import pydicom
import pytest
import SimpleITK as sitk
from pydicom import uid
from pydicom.fileset import FileSet
from scipy.spatial.transform import Rotation

from dicom_builders import PATIENT, edit, edit_all, write_enhanced
from prostaflow.engine.sources import files_below
from prostaflow.errors import UserError
from prostaflow.imaging.formats.nifti import write_nifti
from prostaflow.imaging.formats.phantom_files import write_dicom
from prostaflow.imaging.mask_files import MaskRules, Scan, read_mask
from prostaflow.imaging.masks import gland_in
from prostaflow.imaging.reading import read_volume
from support import SHARED, needs_real_data, volume_of

OBLIQUE = Rotation.from_euler("xz", [20, 8], degrees=True).as_matrix()
SCAN = volume_of(np.random.default_rng(0).integers(-50, 900, (6, 10, 12), dtype=np.int16), rotation=OBLIQUE)


@pytest.fixture
def folder(tmp_path):
    write_dicom(SCAN, tmp_path / "scan")
    return tmp_path / "scan"


def assert_is_the_scan(volume, atol=1e-5):
    assert np.array_equal(volume.voxels, SCAN.voxels)
    assert np.allclose(volume.affine, SCAN.affine, atol=atol)


def test_oblique_series_with_oblong_pixels_agrees_with_simpleitk(folder):
    ours, theirs = read_volume(folder), sitk.ReadImage(sitk.ImageSeriesReader.GetGDCMSeriesFileNames(str(folder)))
    assert_is_the_scan(ours)
    assert np.allclose((ours.affine @ [5, 9, 11, 1])[:3], theirs.TransformIndexToPhysicalPoint((11, 9, 5)), atol=1e-4)


def test_names_numbers_nesting_thickness_and_other_files_do_not_matter(folder):
    (folder / "sub").mkdir()
    for path, number in zip(sorted(folder.glob("*.dcm")), [3, 6, 1, 5, 2, 4], strict=True):
        edit(path, to=folder / "sub" / f"IM{number}", InstanceNumber=number, SliceThickness=1)
        path.unlink()
    for name in ("notes.txt", "._IM1.dcm", "Thumbs.db"):
        (folder / name).write_bytes(b"not an image")
    shutil.copy(folder / "sub/IM2", folder / "IM2 copy")
    assert_is_the_scan(read_volume(folder))


def test_rounded_positions_are_accepted(folder):
    for path in folder.iterdir():
        edit(path, ImagePositionPatient=[f"{mm:.2f}" for mm in pydicom.dcmread(path).ImagePositionPatient])
    assert_is_the_scan(read_volume(folder), atol=0.01)


def test_each_slice_is_rescaled_by_its_own_slope(folder):
    edit(folder / "0003.dcm", RescaleSlope=4.5, RescaleIntercept=-1)
    voxels = read_volume(folder).voxels
    assert np.array_equal(voxels[2], SCAN.voxels[2] * 4.5 - 1)
    assert np.array_equal(voxels[3], SCAN.voxels[3])


def cut(path, length):
    path.write_bytes(path.read_bytes()[:length])


def shear(folder):
    for number, path in enumerate(sorted(folder.iterdir())):
        edit(
            path,
            ImagePositionPatient=[
                f"{mm:.5f}" for mm in np.add(pydicom.dcmread(path).ImagePositionPatient, [number, 0, 0])
            ],
        )


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda f: (f / "0003.dcm").unlink(), "gap of 6.00 mm after slice 2"),
        (lambda f: edit(f / "0002.dcm", to=f / "echo.dcm", PixelData=bytes(240), EchoTime=80), "differ in EchoTime"),
        (lambda f: edit(f / "0002.dcm", EchoNumbers=2), "differ in EchoNumbers"),
        (lambda f: edit(f / "0002.dcm", PixelSpacing=[1, 1]), "PixelSpacing"),
        (lambda f: edit(f / "0002.dcm", ImagePositionPatient=None), "0002.dcm has no ImagePositionPatient"),
        (lambda f: edit(f / "0002.dcm", PhotometricInterpretation="MONOCHROME1"), "opposite grey-scales"),
        (lambda f: cut(f / "0006.dcm", -10), "pixels of 0006.dcm"),
        (lambda f: cut(f / "0006.dcm", 0), "0006.dcm is not a readable"),
        (lambda f: cut(f / "0006.dcm", 400), "cut short|cannot be read"),
        (lambda f: [path.unlink() for path in sorted(f.iterdir())[1:]], "single slice"),
        (lambda f: [path.unlink() for path in f.iterdir()], "no DICOM image"),
        (shear, "not perpendicular"),
    ],
)
def test_what_would_be_misread_is_refused(folder, damage, message):
    damage(folder)
    with pytest.raises(UserError, match=message) as refusal:
        read_volume(folder)
    assert str(folder) in str(refusal.value)


def test_the_one_axial_t2_is_taken_and_two_need_a_choice(folder):
    def add(name, number, description, rotation):
        write_dicom(volume_of(SCAN.voxels + np.int16(number), rotation=rotation), folder / name)
        for path in (folder / name).iterdir():
            edit(path, SeriesNumber=number, SeriesDescription=description)

    add("sagittal", 2, "t2_sag", Rotation.from_euler("y", 90, degrees=True).as_matrix())
    add("adc", 3, "ADC", OBLIQUE)
    assert_is_the_scan(read_volume(folder))
    assert np.array_equal(read_volume(folder / "sagittal").voxels, SCAN.voxels + 2)
    add("repeat", 10, "T2 TSE tra", OBLIQUE)
    with pytest.raises(UserError, match=r"(?s)2 of them axial T2.*10: 'T2 TSE tra', axial, 6 slices"):
        read_volume(folder)
    assert np.array_equal(read_volume(folder, "10").voxels, SCAN.voxels + 10)
    assert np.array_equal(read_volume(folder, "ADC").voxels, SCAN.voxels + 3)


def test_an_oblique_series_agrees_with_dcm2niix_in_world_coordinates(folder, tmp_path):
    write_nifti(read_volume(folder), tmp_path / "ours.nii")
    subprocess.run([dcm2niix.bin, "-f", "theirs", "-o", tmp_path, folder], check=True, capture_output=True)
    ours, theirs = (nibabel.as_closest_canonical(nibabel.load(tmp_path / name)) for name in ("ours.nii", "theirs.nii"))
    assert np.array_equal(ours.get_fdata(), theirs.get_fdata())
    assert np.allclose(ours.affine, theirs.affine, atol=0.01)


@needs_real_data
def test_a_real_study_folder_gives_its_axial_t2_and_pairs_with_its_mask():
    folder = SHARED / "data/prostatex"
    image = read_volume(folder / "ProstateX-0000")
    assert (image.voxels.shape, image.voxels.sum()) == ((19, 384, 384), 621204627)
    assert np.allclose(image.spacing_mm, [3, 0.5, 0.5], atol=1e-3)
    assert np.allclose(image.affine[:3, 3], [-57.685, -82.363, -27.081], atol=1e-3)
    mask = read_mask(folder / "ProstateX-0000_zones.nii.gz", Scan(image, folder / "ProstateX-0000"), MaskRules())
    assert mask.numbers == [1, 2]


@needs_real_data
def test_a_real_study_folder_agrees_with_dcm2niix_in_world_coordinates(tmp_path):
    folder = SHARED / "data/prostatex/ProstateX-0000"
    write_nifti(read_volume(folder), tmp_path / "ours.nii")
    subprocess.run([dcm2niix.bin, "-f", "%s", "-o", tmp_path, folder], check=True, capture_output=True)
    ours, theirs = (nibabel.as_closest_canonical(nibabel.load(tmp_path / name)) for name in ("ours.nii", "4.nii"))
    assert np.array_equal(ours.get_fdata(), theirs.get_fdata())
    corners = np.array([[0, 0, 0, 1], [383, 0, 0, 1], [0, 383, 18, 1], [383, 383, 18, 1]]).T
    assert np.allclose(ours.affine @ corners, theirs.affine @ corners, atol=0.01)


@needs_real_data
def test_a_real_study_folder_with_two_axial_t2_series_asks_which():
    with pytest.raises(UserError, match=r"(?s)2 of them axial T2.*\n  6: .*axial.*\n  10: .*axial"):
        read_volume(SHARED / "data/prostatex/ProstateX-0001")


@needs_real_data
def test_a_real_multi_frame_file_and_seg_agree_with_their_series_and_nrrd():
    folder = SHARED / "data/formats/dicom-seg"
    image, multi_frame = read_volume(folder / "image"), read_volume(folder / "multiframe/mf.dcm")
    assert np.array_equal(multi_frame.on_grid_of(image).voxels, image.voxels)
    expected = read_volume(folder / "nrrd/label.nrrd").on_grid_of(image).voxels > 0
    assert expected.any()
    assert np.array_equal(
        gland_in(read_mask(folder / "seg/label.seg", Scan(image, folder / "image"), MaskRules())), expected
    )
    with pytest.raises(UserError, match="no grid of its own"):
        read_volume(folder / "seg/label.seg")


def test_an_enhanced_files_frames_are_sorted_rescaled_and_checked_like_slices(folder, tmp_path):
    write_enhanced(folder, tmp_path / "enhanced", [3, 0, 5, 1, 4, 2])
    assert_is_the_scan(read_volume(tmp_path / "enhanced"))
    write_enhanced(folder, tmp_path / "enhanced", [1, 0, 2], slopes=[4.5, 1, 1])
    assert np.array_equal(read_volume(tmp_path / "enhanced").voxels, SCAN.voxels[:3] * [[[1]], [[4.5]], [[1]]])
    write_enhanced(folder, tmp_path / "enhanced", [0, 1, 2, 4, 5])
    with pytest.raises(UserError, match=r"gap of 6\.00 mm"):
        read_volume(tmp_path / "enhanced")
    write_enhanced(folder, tmp_path / "enhanced", [0, 0, 1, 1], slopes=[1, 2, 1, 2])
    with pytest.raises(UserError, match="several volumes: frame 1 of enhanced and frame 2"):
        read_volume(tmp_path / "enhanced")


@pytest.mark.parametrize(
    "syntax",
    [uid.JPEGLosslessSV1, uid.JPEGLSLossless, uid.JPEG2000Lossless, uid.RLELossless, uid.ImplicitVRLittleEndian],
)
def test_each_transfer_syntax_gives_the_same_voxels(tmp_path, syntax):
    scan = volume_of(np.random.default_rng(1).integers(0, 4000, (3, 64, 48), dtype=np.uint16))
    write_dicom(scan, tmp_path)
    for path in list(tmp_path.iterdir()):
        dataset = pydicom.dcmread(path)
        if syntax == uid.JPEGLosslessSV1:  # which pydicom cannot write
            sitk.WriteImage(sitk.GetImageFromArray(dataset.pixel_array), path, useCompression=True, compressor="JPEG")
            dataset["PixelData"] = pydicom.dcmread(path)["PixelData"]
        elif syntax.is_compressed:
            dataset.compress(syntax)
        dataset.file_meta.TransferSyntaxUID = syntax
        dataset.save_as(path, implicit_vr=syntax.is_implicit_VR)
    assert np.array_equal(read_volume(tmp_path).voxels, scan.voxels)


def test_files_without_a_preamble_and_a_dicomdir_beside_them_are_read(folder):
    index = FileSet()
    index.write(folder)
    for path in folder.glob("*.dcm"):
        dataset = pydicom.dcmread(path)
        dataset.preamble, dataset.file_meta = None, pydicom.dataset.FileMetaDataset()
        dataset.save_as(path, implicit_vr=True)
    assert (folder / "DICOMDIR").exists()
    assert_is_the_scan(read_volume(folder))


def test_a_refusal_hides_the_patient_in_a_files_name(folder):
    edit_all(folder, **PATIENT)
    cut((folder / "0006.dcm").rename(folder / "QUILLFEATHER_ZEBEDEE.hx7731905.0006.IMA"), -10)
    with pytest.raises(UserError, match=r"the pixels of \*\*\*_\*\*\*\.\*\*\*\.0006\.IMA"):
        read_volume(folder)


def test_a_folder_past_the_limit_is_refused(folder):
    with pytest.raises(UserError, match="more than the limit of 5 files"):
        files_below(str(folder), limit=5)
