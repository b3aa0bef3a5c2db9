import numpy as np
import pytest
import SimpleITK as sitk

from prostaflow.errors import UserError
from prostaflow.imaging.formats.slicer import write_slicer
from prostaflow.imaging.mask_files import MaskRules, Scan
from prostaflow.imaging.masks import read_regions
from prostaflow.imaging.phantoms import make_phantom
from prostaflow.imaging.tasks import CG, PZ
from support import stored_as, write_slicer_file

IMAGE, ZONES = make_phantom("a", 0)
IN_PZ, IN_CG = ZONES.voxels == 1, ZONES.voxels == 2
LESION, BLADDER = np.zeros((2, *IN_CG.shape), bool)
LESION[tuple(slice(middle - 1, middle + 2) for middle in np.argwhere(IN_CG).mean(axis=0).astype(int))] = True
BLADDER[-1, 5:20, 5:20] = True
SEGMENTS = [("Periphere Zone ä", 0, 4, IN_PZ), ("TZ", 0, 1, IN_CG)]
BY_NAME = {"pz": ["periphere zone ä"], "cg": ["TZ"]}


def read(path, labels, image=IMAGE):
    return read_regions({"mask": path}, labels, Scan(image, path), MaskRules(), has_zones=True)


@pytest.mark.parametrize("crop", [False, True])
@pytest.mark.parametrize("image", [IMAGE, stored_as(IMAGE, (1, 2, 0), (0, 2))])
@pytest.mark.parametrize(
    ("others", "labels"),
    [
        ([], {"pz": [4], "cg": [1]}),
        ([("Bladder", 0, 2, BLADDER)], BY_NAME),
        ([("Lesion", 1, 1, LESION)], BY_NAME),
        ([("Lesion", 0, 2, LESION)], BY_NAME),
    ],
)
def test_segments_are_found_in_any_layer_and_extent(tmp_path, others, labels, image, crop):
    write_slicer_file(IMAGE, tmp_path / "a.seg.nrrd", SEGMENTS + others, crop)
    regions = read(tmp_path / "a.seg.nrrd", labels, image)
    for name, expected in (("cg", IN_CG), ("gland", IN_CG | IN_PZ)):
        assert np.array_equal(regions[name], IMAGE.holding(expected).on_grid_of(image).voxels)


def test_a_number_that_two_layers_use_needs_names_and_an_ignored_segment_is_background(tmp_path):
    write_slicer_file(IMAGE, path := tmp_path / "a.seg.nrrd", [*SEGMENTS, ("Lesion", 1, 1, LESION)])
    with pytest.raises(UserError, match=r"'Lesion'.*by name"):
        read(path, {"pz": [4], "cg": [1]})
    write_slicer_file(IMAGE, path, [*SEGMENTS, ("Urethra", 0, 2, LESION)])
    assert np.array_equal(read(path, BY_NAME | {"ignore": ["Urethra"]})["cg"], IN_CG & ~LESION)


def test_a_written_segmentation_has_names_and_colours_for_its_values(tmp_path):
    write_slicer(ZONES, (PZ, CG), tmp_path / "a.seg.nrrd")
    written = sitk.ReadImage(tmp_path / "a.seg.nrrd")
    assert np.array_equal(sitk.GetArrayFromImage(written), ZONES.voxels)
    assert [[written.GetMetaData(f"Segment{n}_{key}") for key in ("Name", "LabelValue", "Color")] for n in (0, 1)] == [
        ["Peripheral zone", "1", "0.337 0.706 0.914"],
        ["Central gland", "2", "0.902 0.624 0.000"],
    ]
