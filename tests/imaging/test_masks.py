from pathlib import Path

import numpy as np
import pytest

from prostaflow.errors import UserError
from prostaflow.imaging.formats.nifti import write_nifti
from prostaflow.imaging.masks import read_regions
from support import stored_as, volume_of

ZONES = np.random.default_rng(0).integers(0, 3, (4, 5, 6), dtype=np.uint8)
IMAGE = volume_of(ZONES)


@pytest.fixture
def regions(tmp_path):
    def read(labels=None, way="same", **masks):
        for column, mask in masks.items():
            write_nifti(volume_of(mask) if isinstance(mask, np.ndarray) else mask, tmp_path / f"{column}.nii")
        files = {column: tmp_path / f"{column}.nii" for column in masks} | {"image": Path("scan")}
        return read_regions(files, labels or {"pz": [1], "cg": [2]}, IMAGE, way)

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
