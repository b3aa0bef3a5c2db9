import numpy as np
from scipy import ndimage

from prostaflow.imaging.fingerprints import fingerprint, same_scans
from prostaflow.imaging.phantoms import make_phantom
from prostaflow.imaging.reading import read_volume
from support import SHARED, needs_real_data, read_table, stored_as, volume_of


def pairs(volumes):
    return same_scans(np.stack([fingerprint(volume) for volume in volumes]))


def test_a_resampled_rescaled_and_reordered_copy_is_found_among_others():
    scans = [make_phantom("a", number)[0] for number in range(4)]
    copy = volume_of(ndimage.zoom(scans[2].voxels * 0.1 + 5, (2, 0.7, 0.7), order=1))
    assert pairs([*scans, stored_as(copy, (1, 2, 0), (0,))]) == [(2, 4)]


def test_one_anatomy_scanned_twice_is_two_scans():
    anatomy = make_phantom("a", 0)[1].voxels * 100.0
    assert pairs([volume_of(np.random.default_rng(seed).normal(anatomy, 5)) for seed in range(3)]) == []


@needs_real_data
def test_exactly_the_eleven_shared_real_scans_are_found():
    folders = (SHARED / "data/promise12-half", SHARED / "data/radboud-zones")
    rows = [(folder, row) for folder in folders for row in read_table(folder / "cases.csv")]
    found = pairs([read_volume(folder / row["image"]) for folder, row in rows])
    assert len(found) == 11
    assert all(rows[a][1]["case"] == rows[b][1]["promise12_case"].replace("train", "Case") for a, b in found)
