import shutil

import numpy as np
import pydicom
import pytest
import SimpleITK as sitk
from scipy.spatial.transform import Rotation

from prostaflow.errors import UserError
from prostaflow.imaging.masks import read_labels_on
from prostaflow.imaging.phantom_files import write_dicom
from prostaflow.imaging.reading import read_volume
from support import SHARED, needs_real_data, volume_of

OBLIQUE = Rotation.from_euler("xz", [20, 8], degrees=True).as_matrix()
SCAN = volume_of(np.random.default_rng(0).integers(-50, 900, (6, 10, 12), dtype=np.int16), rotation=OBLIQUE)


@pytest.fixture
def folder(tmp_path):
    write_dicom(SCAN, tmp_path / "scan")
    return tmp_path / "scan"


def edit(path, to=None, **tags):
    dataset = pydicom.dcmread(path)
    dataset.update(tags)
    dataset.save_as(to or path)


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
        (lambda f: edit(f / "0002.dcm", PhotometricInterpretation="MONOCHROME1"), "grey-scale"),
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


@needs_real_data
def test_a_real_study_folder_gives_its_axial_t2_and_pairs_with_its_mask():
    folder = SHARED / "data/prostatex"
    image = read_volume(folder / "ProstateX-0000")
    assert (image.voxels.shape, image.voxels.sum()) == ((19, 384, 384), 621204627)
    assert np.allclose(image.spacing_mm, [3, 0.5, 0.5], atol=1e-3)
    assert np.allclose(image.affine[:3, 3], [-57.685, -82.363, -27.081], atol=1e-3)
    assert set(np.unique(read_labels_on(folder / "ProstateX-0000_zones.nii.gz", image, folder))) == {0, 1, 2}


@needs_real_data
@pytest.mark.parametrize("name", ["multiframe/mf.dcm", "seg/label.seg"])
def test_multi_frame_files_are_refused(name):
    with pytest.raises(UserError, match="multi-frame"):
        read_volume(SHARED / "data/formats/dicom-seg" / name)
