from pathlib import Path

import numpy as np
import pydicom
import pytest
from scipy.spatial.transform import Rotation

from dicom_builders import edit_all, rectangle, write_rtstruct, write_seg
from prostaflow.errors import UserError
from prostaflow.imaging.formats.phantom_files import write_dicom
from prostaflow.imaging.mask_files import MaskRules, Scan
from prostaflow.imaging.masks import read_regions
from support import stored_as, volume_of

OBLIQUE = Rotation.from_euler("xz", [20, 8], degrees=True).as_matrix()
SCAN = volume_of(np.random.default_rng(0).integers(0, 900, (7, 21, 19), dtype=np.int16), rotation=OBLIQUE)
CG, GLAND = np.zeros((2, *SCAN.voxels.shape), bool)
GLAND[[1, 2, 3], 3:17, 2:15] = CG[2, 5:11, 4:9] = True
PZ = GLAND & ~CG


@pytest.fixture
def scan(tmp_path):
    write_dicom(SCAN, tmp_path / "scan")
    return tmp_path / "scan"


def read(mask, labels=None, image=SCAN, scan=None, **rules):
    """With no `scan`, the image came from a file that has no UIDs."""
    scan = Scan(image, scan or Path(mask).parent / "t2.nii")
    (Path(mask).parent / "t2.nii").touch()
    return read_regions({"mask": mask}, labels or {"gland": ["Prostate"]}, scan, MaskRules(**rules))


def assert_zones(mask, labels, image=SCAN, way="same"):
    regions = read(mask, labels, image, grid=way)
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
    with pytest.raises(UserError, match=r"1 'Bladder'.*by name"):
        assert_zones(scan, {"gland": [2], "cg": [3]})
    with pytest.raises(UserError, match="no structure is named 'TZ'; it holds 'Bladder', 'Prostate', 'CG'"):
        assert_zones(scan, {"gland": ["Prostate"], "cg": ["TZ"]})


@pytest.mark.parametrize(("shift_mm", "message"), [(1.0, "between its slices"), (9.0, "outside the scan")])
def test_a_seg_of_another_scan_is_refused(scan, tmp_path, shift_mm, message):
    write_seg(scan, tmp_path / "seg.dcm", {"PZ": PZ, "CG": CG})
    moved = volume_of(SCAN.voxels, origin_mm=SCAN.affine[:3, 3] + shift_mm * SCAN.direction[:, 0], rotation=OBLIQUE)
    with pytest.raises(UserError, match=message):
        assert_zones(tmp_path / "seg.dcm", {"pz": [1], "cg": [2]}, moved)


@pytest.mark.parametrize("image", [SCAN, stored_as(SCAN, (2, 0, 1), (0, 1))])
def test_an_oblique_rtstruct_keeps_its_holes_and_skips_lines(tmp_path, image):
    hole, line = rectangle(2, 5, 4, 11, 9), [(5, 1, 1), (5, 9, 9)]
    ring = [*(rectangle(index, 3, 2, 17, 15) for index in (1, 2, 3)), hole, line]
    write_rtstruct(SCAN, tmp_path / "rs", {"Body": [rectangle(30, 0, 0, 9, 9)], "PZ": ring, "CG": [hole]})
    assert_zones(tmp_path / "rs", {"pz": ["PZ"], "cg": ["CG"]}, image)


def test_a_contour_between_slices_is_refused(tmp_path):
    write_rtstruct(SCAN, tmp_path / "rs", {"Prostate": [rectangle(2.25, 3, 2, 17, 15)]})
    with pytest.raises(UserError, match=r"between its slices, or are tilted.*`resample`"):
        assert_zones(tmp_path / "rs", {"gland": [1]})


def test_a_series_of_0_and_255_on_some_slices_is_placed_by_position(tmp_path):
    write_dicom(stored_as(SCAN.holding(GLAND.astype(np.uint16) * 255), (0, 1, 2), (0,)), tmp_path)
    for name in ("0001.dcm", "0007.dcm"):
        (tmp_path / name).unlink()
    assert np.array_equal(read_regions({"gland": tmp_path}, {}, Scan(SCAN, tmp_path), MaskRules())["gland"], GLAND)


BALL_MM, RADIUS_MM = np.array([24.0, 20.0, 21.0]), 15
WIDE = volume_of(np.random.default_rng(0).integers(0, 900, (17, 40, 44), dtype=np.int16), (3, 1, 1), rotation=OBLIQUE)


def ball(slices_mm):
    """On WIDE's rows and columns, at these heights above its first slice."""
    places_mm = np.stack(np.meshgrid(slices_mm, range(40), range(44), indexing="ij"), axis=-1)
    return np.linalg.norm(places_mm - BALL_MM, axis=-1) <= RADIUS_MM


def circles(slices_mm, tilt_degrees=0):
    turn, angles = Rotation.from_euler("z", tilt_degrees, degrees=True), np.linspace(0, 2 * np.pi, 90, endpoint=False)
    heights_mm = [height for height in slices_mm - BALL_MM[0] if abs(height) < RADIUS_MM]
    rings = (
        np.column_stack(
            [np.full(90, height), *(np.sqrt(RADIUS_MM**2 - height**2) * np.array([np.cos(angles), np.sin(angles)]))]
        )
        for height in heights_mm
    )
    return [(turn.apply(ring) + BALL_MM) / WIDE.spacing_mm for ring in rings]


def write_ball(tmp_path, kind, step_mm, start_mm=0.0, thickness_mm=None):
    slices_mm, path = np.arange(start_mm, 48, step_mm), tmp_path / "mask.dcm"
    if kind == "RTSTRUCT":
        write_rtstruct(WIDE, path, {"Prostate": circles(slices_mm)})
        return path
    origin_mm = WIDE.affine[:3] @ [start_mm / 3, 0, 0, 1]
    write_dicom(volume_of(ball(slices_mm).astype(np.int16), (step_mm, 1, 1), origin_mm, OBLIQUE), tmp_path / "drawn")
    write_seg(tmp_path / "drawn", path, {"Prostate": ball(slices_mm)})
    seg = pydicom.dcmread(path)
    measures = seg.SharedFunctionalGroupsSequence[0].PixelMeasuresSequence[0]
    measures.pop("SpacingBetweenSlices", None)
    measures.SliceThickness = thickness_mm or step_mm
    seg.save_as(path)
    return path


def assert_ball(gland, least_dsc):
    true = ball(np.arange(17) * 3)
    assert 2 * (gland & true).sum() / (gland.sum() + true.sum()) >= least_dsc
    assert gland.sum() == pytest.approx(true.sum(), rel=0.07)


@pytest.mark.parametrize("kind", ["SEG", "RTSTRUCT"])
@pytest.mark.parametrize(
    ("step_mm", "start_mm", "least_dsc"), [(1, 0, 0.99), (3, 1.2, 0.92), (6, 1.5, 0.9), (4.4, 0, 0.9)]
)
def test_planes_that_are_not_the_scans_are_resampled_only_on_request(tmp_path, kind, step_mm, start_mm, least_dsc):
    path = write_ball(tmp_path, kind, step_mm, start_mm)
    assert_ball(read(path, image=WIDE, grid="resample")["gland"], least_dsc)
    with pytest.raises(UserError, match="`resample`"):
        read(path, image=WIDE)


@pytest.mark.parametrize("tilt_degrees", [9, -25, 90])
def test_tilted_contours_are_resampled(tmp_path, tilt_degrees):
    write_rtstruct(WIDE, tmp_path / "rs", {"Prostate": circles(np.arange(0.3, 48, 2), tilt_degrees)})
    assert_ball(read(tmp_path / "rs", image=WIDE, grid="resample")["gland"], 0.95)


@pytest.mark.parametrize("kind", ["SEG", "RTSTRUCT"])
@pytest.mark.parametrize("grid", ["same", "resample"])
def test_a_gland_on_every_second_slice_is_refused_unless_interpolated(tmp_path, kind, grid):
    path = write_ball(tmp_path, kind, 6, thickness_mm=3)
    with pytest.raises(UserError, match=r"4 slices inside 1 'Prostate' are empty.*`interpolate`"):
        read(path, image=WIDE, grid=grid)
    assert_ball(read(path, image=WIDE, grid=grid, gaps="interpolate")["gland"], 0.97)


def test_one_empty_slice_is_refused_but_not_the_space_before_a_stray_island(tmp_path):
    slices_mm = np.arange(17) * 3
    write_rtstruct(WIDE, tmp_path / "rs", {"Prostate": [*circles(slices_mm), rectangle(0, 19, 19, 22, 22)]})
    assert read(tmp_path / "rs", image=WIDE)["gland"][0].sum() == 9
    write_rtstruct(WIDE, tmp_path / "rs", {"Prostate": circles(np.delete(slices_mm, 7))})
    with pytest.raises(UserError, match="are empty"):
        read(tmp_path / "rs", image=WIDE)


def test_crossing_contours_are_joined_and_a_traced_hole_keeps_its_rim(tmp_path):
    through_centres = [(2, 5, 4), (2, 5, 8), (2, 9, 8), (2, 9, 4)]
    contours = [rectangle(2, 3, 2, 17, 10), rectangle(2, 3, 7, 17, 15), through_centres]
    write_rtstruct(SCAN, tmp_path / "rs", {"Prostate": contours})
    expected = GLAND[2].copy()
    expected[6:9, 5:8] = False
    assert np.array_equal(read(tmp_path / "rs")["gland"][2], expected)
    write_rtstruct(SCAN, tmp_path / "rs", {"Prostate": [rectangle(2, 3, 2, 17, 15), rectangle(2, 5, 4, 18, 9)]})
    with pytest.raises(UserError, match="a hole or an addition"):
        read(tmp_path / "rs")


def test_a_drawing_must_refer_to_its_scan(scan, tmp_path):
    write_seg(scan, seg := tmp_path / "seg.dcm", {"Prostate": GLAND})
    write_rtstruct(SCAN, rs := tmp_path / "rs", {"Prostate": [rectangle(2, 3, 2, 17, 15)]}, series_uid="1.9")
    assert np.array_equal(read(seg, scan=scan)["gland"], GLAND)
    edit_all(scan, SeriesInstanceUID="1.2.3", SOPInstanceUID="1.2.4")
    with pytest.raises(UserError, match="another series of the same examination"):
        read(seg, scan=scan)
    assert np.array_equal(read(seg, scan=scan, grid="resample")["gland"], GLAND)
    edit_all(scan, FrameOfReferenceUID="1.2.5")
    for path in (seg, rs):
        with pytest.raises(UserError, match=r"drawn on another scan.*ignore_dicom_references"):
            read(path, scan=scan, grid="resample")
        assert read(path, scan=scan, ignores_references=True)["gland"].any()
