"""MetaImage, NRRD and NIfTI."""

import re

import nibabel
import numpy as np
import pytest
import SimpleITK as sitk
from scipy.spatial.transform import Rotation

from prostaflow.engine.files import digest_file
from prostaflow.engine.sources import digest_parts
from prostaflow.errors import UserError
from prostaflow.imaging.formats.itk_formats import write_itk
from prostaflow.imaging.formats.nifti import write_nifti
from prostaflow.imaging.phantoms import make_phantom
from prostaflow.imaging.reading import read_volume
from support import SHARED, needs_real_data, volume_of

VOXELS = np.random.default_rng(0).integers(0, 900, (4, 5, 6), dtype=np.int16)


def corners_mm(image):
    return [image.TransformIndexToPhysicalPoint(index) for index in [(0, 0, 0), (5, 0, 0), (0, 4, 0), (0, 0, 3)]]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("suffix", [".mhd", ".mha", ".nrrd", ".nhdr", ".nii", ".nii.gz"])
def test_conversion_keeps_every_voxel_and_its_place(tmp_path, suffix, seed):
    random = np.random.default_rng(seed)
    source = sitk.GetImageFromArray(VOXELS)
    source.SetDirection((Rotation.random(random_state=seed).as_matrix() * [1, 1, (-1) ** seed]).ravel())
    source.SetSpacing(random.uniform(0.3, 4, 3))
    source.SetOrigin(random.uniform(-200, 200, 3))
    sitk.WriteImage(source, tmp_path / f"scän 1{suffix}", useCompression=seed > 1)
    write_nifti(read_volume(tmp_path / f"scän 1{suffix}"), tmp_path / "out.nii.gz")
    converted = sitk.ReadImage(tmp_path / "out.nii.gz")
    assert np.array_equal(sitk.GetArrayFromImage(converted), VOXELS)
    assert np.allclose(corners_mm(converted), corners_mm(source), atol=1e-3)


def replace(path, pattern, text):
    path.write_bytes(re.sub(pattern.encode(), text.encode(), path.read_bytes(), count=1))


def resize(path, change):
    content = path.read_bytes()
    path.write_bytes(content[:change] if change < 0 else content + bytes(change))


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("a.mhd", lambda p: p.with_suffix(".raw").unlink(), "a.raw is missing"),
        ("a.mhd", lambda p: resize(p.with_suffix(".raw"), 2), "more voxels than the header"),
        ("a.mhd", lambda p: resize(p.with_suffix(".raw"), -2), "fewer voxels than the header"),
        ("a.mha", lambda p: resize(p, -2), "fewer voxels than the header"),
        ("a.nrrd", lambda p: resize(p, 2), "more voxels than the header"),
        ("a.mhd", lambda p: replace(p, "ElementSpacing.*\n", ""), "no voxel spacing"),
        ("a.nrrd", lambda p: replace(p, "space directions.*\n", ""), "no voxel spacing"),
        ("a.nrrd", lambda p: replace(p, "kinds", 'space units: "cm" "cm" "cm"\nkinds'), "space units"),
        ("a.mhd", lambda p: replace(p, "DimSize.*", "DimSize = 90000 90000 9000"), "past the limit"),
        ("a.mhd", lambda p: replace(p, "a.raw", "LIST"), "several files"),
        (
            "a.mhd",
            lambda p: replace(p, "TransformMatrix.*", "TransformMatrix = 1 0 0 0 1 0 0 0.2 1"),
            "not perpendicular",
        ),
        ("a.mhd", lambda p: p.write_text("hello"), "cannot be read"),
        ("a.nii", lambda p: resize(p, -2), "does not fit its header"),
        ("a.nii.gz", lambda p: resize(p, -6), "cannot be read"),
        ("a.nii.gz", lambda p: p.write_bytes(b""), "cannot be read"),
        ("a.nii.gz", lambda p: p.unlink(), "no such file"),
    ],
)
def test_what_would_be_misread_is_refused(tmp_path, name, damage, message):
    write_itk(volume_of(VOXELS), tmp_path / name)
    damage(tmp_path / name)
    with pytest.raises(UserError, match=message) as refusal:
        read_volume(tmp_path / name)
    assert name in str(refusal.value)


def test_compressed_data_that_is_cut_short_is_refused(tmp_path):
    sitk.WriteImage(sitk.GetImageFromArray(VOXELS), tmp_path / "a.mhd", useCompression=True)
    resize(tmp_path / "a.zraw", -40)
    with pytest.raises(UserError, match="fewer voxels"):
        read_volume(tmp_path / "a.mhd")


@pytest.mark.parametrize(
    ("voxels", "affine", "message"),
    [
        (np.stack([VOXELS] * 2, -1), np.eye(4), "several volumes"),
        (VOXELS[0], np.eye(4), "3D volume was expected"),
        (np.where(VOXELS > 800, np.nan, VOXELS), np.eye(4), "NaN or infinite"),
        (VOXELS, None, "no orientation"),
    ],
)
def test_nifti_that_is_not_one_placed_volume_is_refused(tmp_path, voxels, affine, message):
    nibabel.save(nibabel.Nifti1Image(voxels, affine), tmp_path / "a.nii")
    with pytest.raises(UserError, match=message):
        read_volume(tmp_path / "a.nii")


def test_nifti_without_spacing_is_refused(tmp_path):
    image = nibabel.Nifti1Image(VOXELS, None)
    image.set_qform(np.eye(4), code=1)
    content = bytearray(image.to_bytes())
    content[80:92] = bytes(12)
    (tmp_path / "a.nii").write_bytes(content)
    with pytest.raises(UserError, match="no voxel spacing"):
        read_volume(tmp_path / "a.nii")


def test_nifti_scaling_units_tiny_shear_and_a_fourth_axis_of_one_are_applied(tmp_path):
    affine = np.diag([0.0005, 0.0005, 0.003, 1])
    affine[0, 1] = 1e-7
    image = nibabel.Nifti1Image(VOXELS.T[..., None], affine)
    image.header.set_xyzt_units("meter")
    image.header.set_slope_inter(2, 1)
    nibabel.save(image, tmp_path / "a.nii.gz")
    volume = read_volume(tmp_path / "a.nii.gz")
    assert np.array_equal(volume.voxels, VOXELS * 2 + 1)
    assert np.allclose(volume.spacing_mm, [3, 0.5, 0.5])
    assert np.allclose(volume.direction.T @ volume.direction, np.eye(3), atol=1e-9)


@pytest.mark.parametrize("header", ["a.mhd", "a.nhdr"])
def test_a_headers_digest_covers_its_data_file(tmp_path, header):
    write_itk(volume_of(VOXELS), tmp_path / header)
    before = digest_parts(str(tmp_path / header), digest_file)
    (tmp_path / "a.raw").write_bytes((VOXELS + 1).tobytes())
    assert digest_parts(str(tmp_path / header), digest_file) != before


REAL_FILES = ["formats/mhd/Case35.mhd", "promise12-half/Case05.mhd", "formats/dicom-seg/nrrd/label.nrrd"]


@pytest.mark.parametrize(
    "name", ["phantom.mhd", "phantom.nrrd", *(pytest.param(name, marks=needs_real_data) for name in REAL_FILES)]
)
def test_converted_files_agree_with_simpleitk(tmp_path, name):
    if name in REAL_FILES:
        path = SHARED / "data" / name
    else:
        write_itk(make_phantom("b", 0)[0], path := tmp_path / name)
    write_nifti(read_volume(path), tmp_path / "out.nii.gz")
    source, converted = sitk.ReadImage(path), sitk.ReadImage(tmp_path / "out.nii.gz")
    assert np.array_equal(sitk.GetArrayFromImage(converted), sitk.GetArrayFromImage(source))
    assert np.allclose(corners_mm(converted), corners_mm(source), atol=1e-3)


@pytest.mark.parametrize("name", ["a.nii.gz", "a.mha", "a.nrrd", "vector.mha", "vector.nrrd"])
def test_a_4d_image_needs_its_channel_named(tmp_path, name):
    parts = [sitk.GetImageFromArray(VOXELS + np.int16(channel)) for channel in range(3)]
    for part in parts:
        part.SetSpacing((0.5, 0.8, 3))
    sitk.WriteImage((sitk.Compose if "vector" in name else sitk.JoinSeries)(parts), tmp_path / name)
    volume = read_volume(tmp_path / name, channel=1)
    assert np.array_equal(volume.voxels, VOXELS + 1)
    assert np.allclose(volume.spacing_mm, [3, 0.8, 0.5])
    for channel, message in ((None, "several volumes.*`channel`"), (3, "no channel 3")):
        with pytest.raises(UserError, match=message):
            read_volume(tmp_path / name, channel=channel)
