import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from dicom_builders import rectangle, write_rtstruct, write_seg
from prostaflow.errors import UserError
from prostaflow.imaging.formats.phantom_files import write_dicom
from prostaflow.imaging.masks import read_regions
from support import stored_as, volume_of

OBLIQUE = Rotation.from_euler("xz", [20, 8], degrees=True).as_matrix()
SCAN = volume_of(np.random.default_rng(0).integers(0, 900, (7, 21, 19), dtype=np.int16), rotation=OBLIQUE)
CG, GLAND = np.zeros((2, *SCAN.voxels.shape), bool)
GLAND[[1, 2, 4], 3:17, 2:15] = CG[2, 5:11, 4:9] = True
PZ = GLAND & ~CG


@pytest.fixture
def scan(tmp_path):
    write_dicom(SCAN, tmp_path / "scan")
    return tmp_path / "scan"


def assert_zones(mask, labels, image=SCAN, way="same"):
    regions = read_regions({"image": "scan", "mask": mask}, labels, image, way)
    for name, expected in (("gland", GLAND), ("cg", CG)):
        assert np.array_equal(regions[name], SCAN.holding(expected).on_grid_of(image).voxels)


@pytest.mark.parametrize("kind", ["BINARY", "FRACTIONAL", "LABELMAP"])
@pytest.mark.parametrize("image", [SCAN, stored_as(SCAN, (2, 0, 1), (0, 1))])
def test_a_seg_with_omitted_frames_lies_where_it_was_drawn(scan, tmp_path, kind, image):
    write_seg(scan, tmp_path / "seg.dcm", {"Peripheral zone": PZ, "TZ": CG}, kind)
    assert_zones(tmp_path / "seg.dcm", {"pz": [1], "cg": [2]}, image)
    assert_zones(tmp_path / "seg.dcm", {"pz": ["peripheral zone"], "cg": ["CG", "TZ"]}, image, "resample")


def test_segments_may_overlap_and_others_need_a_choice_by_name(scan):
    write_seg(scan, scan / "seg.dcm", {"Bladder": ~GLAND, "Prostate": GLAND, "CG": CG})
    assert_zones(scan, {"gland": ["Prostate"], "cg": ["CG"]})
    with pytest.raises(UserError, match=r"1 'Bladder' .*by name"):
        assert_zones(scan, {"gland": [2], "cg": [3]})
    with pytest.raises(UserError, match="no structure is named 'TZ'; it holds 'Bladder', 'Prostate', 'CG'"):
        assert_zones(scan, {"gland": ["Prostate"], "cg": ["TZ"]})


@pytest.mark.parametrize(("shift_mm", "message"), [(1.0, "1.00 mm off"), (9.0, "outside the scan")])
def test_a_seg_of_another_scan_is_refused(scan, tmp_path, shift_mm, message):
    write_seg(scan, tmp_path / "seg.dcm", {"PZ": PZ, "CG": CG})
    moved = volume_of(SCAN.voxels, origin_mm=SCAN.affine[:3, 3] + shift_mm * SCAN.direction[:, 0], rotation=OBLIQUE)
    with pytest.raises(UserError, match=message):
        assert_zones(tmp_path / "seg.dcm", {"pz": [1], "cg": [2]}, moved)


@pytest.mark.parametrize("image", [SCAN, stored_as(SCAN, (2, 0, 1), (0, 1))])
def test_an_oblique_rtstruct_keeps_its_holes_and_skips_lines(tmp_path, image):
    hole, line = rectangle(2, 5, 4, 11, 9), [(5, 1, 1), (5, 9, 9)]
    ring = [*(rectangle(index, 3, 2, 17, 15) for index in (1, 2, 4)), hole, line]
    write_rtstruct(SCAN, tmp_path / "rs", {"Body": [rectangle(30, 0, 0, 9, 9)], "PZ": ring, "CG": [hole]})
    assert_zones(tmp_path / "rs", {"pz": ["PZ"], "cg": ["CG"]}, image)


def test_a_contour_between_slices_is_refused(tmp_path):
    write_rtstruct(SCAN, tmp_path / "rs", {"Prostate": [rectangle(2.25, 3, 2, 17, 15)]})
    with pytest.raises(UserError, match=r"0.75 mm off the scan's slices"):
        assert_zones(tmp_path / "rs", {"gland": [1]})


def test_a_series_of_0_and_255_on_some_slices_is_placed_by_position(tmp_path):
    write_dicom(stored_as(SCAN.holding(GLAND.astype(np.uint16) * 255), (0, 1, 2), (0,)), tmp_path)
    for name in ("0001.dcm", "0007.dcm"):
        (tmp_path / name).unlink()
    assert np.array_equal(read_regions({"image": "scan", "gland": tmp_path}, {}, SCAN)["gland"], GLAND)
