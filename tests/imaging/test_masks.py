from pathlib import Path

import nibabel
import numpy as np
import pytest

from prostaflow.errors import UserError
from prostaflow.imaging.formats.nifti import write_nifti
from prostaflow.imaging.mask_files import MaskRules, Scan
from prostaflow.imaging.masks import read_regions
from support import stored_as, volume_of

ZONES = np.random.default_rng(0).integers(0, 3, (4, 5, 6), dtype=np.uint8)
IMAGE = volume_of(ZONES)


@pytest.fixture
def regions(tmp_path):
    def read(labels=None, way="same", **masks):
        for column, mask in masks.items():
            write_nifti(volume_of(mask) if isinstance(mask, np.ndarray) else mask, tmp_path / f"{column}.nii")
        files = {column: tmp_path / f"{column}.nii" for column in masks}
        return read_regions(files, labels or {"pz": [1], "cg": [2]}, Scan(IMAGE, Path("scan")), MaskRules(way))

    return read


def only(*labels):
    return np.isin(ZONES, labels).astype(np.uint8) * 255


@pytest.mark.parametrize(
    "given",
    [
        {"mask": stored_as(IMAGE, (2, 0, 1), (0, 2))},
        {"mask": volume_of(ZONES, origin_mm=(10.03, -20, 30))},
        {"mask": ZONES * 0.9999999},
        {"mask": (3 - ZONES) % 3, "labels": {"cg": [1], "pz": [2]}},
        {"pz": only(1), "cg": only(2)},
        {"mask": volume_of(ZONES, (1, 1, 1), (0, 0, 0)), "way": "trust_array"},
        {"mask": volume_of(ZONES.repeat(3, axis=0), (1, 0.5, 0.8), (10, -20, 29)), "way": "resample"},
        {"gland": only(1, 2), "cg": only(2)},
        {"mask": ZONES * 0.996},
        {"mask": np.where(ZONES, ZONES, 3), "labels": {"pz": [1], "cg": [2], "ignore": [3]}},
        {"mask": ZONES, "labels": {"gland": [1, 2], "cg": [2]}},
    ],
)
def test_every_way_to_store_the_zones_gives_the_same_regions(regions, given):
    found = regions(**given)
    assert np.array_equal(found["cg"], ZONES == 2)
    assert np.array_equal(found["gland"], ZONES > 0)


def test_a_gland_column_is_the_gland_even_where_the_zones_do_not_fill_it(regions):
    assert regions(gland=only(0, 1, 2), mask=ZONES)["gland"].all()


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"mask": volume_of(ZONES, origin_mm=(10.25, -20, 30))}, "0.25 mm off"),
        ({"mask": volume_of(ZONES, spacing_mm=(3.1, 0.5, 0.8))}, "0.30 mm off"),
        ({"mask": ZONES[:3], "way": "trust_array"}, "6 x 5 x 3 voxels"),
        ({"mask": volume_of(ZONES, origin_mm=(10, -20, 90)), "way": "resample"}, "100% of the mask lies outside"),
        ({"mask": np.arange(120, dtype=np.int16).reshape(4, 5, 6)}, "a scan and not a mask"),
        ({"mask": ZONES[:3]}, "6 x 5 x 3 voxels"),
        ({"mask": only(2)}, rf"255 \({(ZONES == 2).sum()} voxels\)"),
        ({"mask": ZONES * 0.4}, "not whole numbers"),
        ({"mask": ZONES * 0}, "empty"),
        ({"gland": ZONES, "cg": only(2)}, "must hold one"),
        ({"pz": only(1, 2), "cg": only(2)}, "both claim"),
    ],
)
def test_a_mask_that_does_not_fit_is_refused(regions, given, message):
    with pytest.raises(UserError, match=message):
        regions(**given)


def read(path, labels, image=IMAGE, **rules):
    return read_regions({"mask": path}, labels, Scan(image, Path("scan")), MaskRules(**rules))


def test_a_map_of_a_hundred_organs_gives_the_declared_one_even_if_scaled_into_bytes(tmp_path):
    organs = np.arange(1.0, 101).reshape(4, 5, 5).repeat(3, axis=1).repeat(4, axis=2)
    image = volume_of(organs)
    write_nifti(image, tmp_path / "plain.nii")
    nibabel.save(nibabel.load(tmp_path / "plain.nii"), tmp_path / "bytes.nii", dtype=np.uint8)
    assert not np.array_equal(nibabel.load(tmp_path / "bytes.nii").get_fdata().T, organs)
    for ignore in (["others"], [n for n in range(1, 101) if n != 22]):
        assert np.array_equal(
            read(tmp_path / "bytes.nii", {"gland": [22], "ignore": ignore}, image)["gland"], organs == 22
        )
    with pytest.raises(UserError, match=r"and 91 more, but only \[22\] are declared.*`ignore`"):
        read(tmp_path / "plain.nii", {"gland": [22]}, image)


@pytest.mark.parametrize(
    ("kind", "name"),
    [(nibabel.Nifti1Image, "m.nii.gz"), (nibabel.AnalyzeImage, "m.hdr"), (nibabel.AnalyzeImage, "m.img.gz")],
)
def test_a_mask_with_no_orientation_is_read_only_if_the_array_is_trusted(tmp_path, kind, name):
    nibabel.save(kind(ZONES.T, None), tmp_path / name)
    assert np.array_equal(read(tmp_path / name, {"pz": [1], "cg": [2]}, grid="trust_array")["cg"], ZONES == 2)
    with pytest.raises(UserError, match=r"no orientation.*trust_array"):
        read(tmp_path / name, {"pz": [1], "cg": [2]})
