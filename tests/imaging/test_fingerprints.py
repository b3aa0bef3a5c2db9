from itertools import permutations

import numpy as np
import pytest
from scipy import ndimage

from prostaflow.imaging.fingerprints import fingerprint, same_scans
from prostaflow.imaging.phantoms import make_phantom
from support import stored_as, volume_of


def pairs(volumes, masks=None):
    masks = masks or [np.ones(volume.voxels.shape, bool) for volume in volumes]
    return same_scans(np.stack([fingerprint(volume, mask) for volume, mask in zip(volumes, masks, strict=True)]))


def test_a_resampled_rescaled_and_reordered_copy_is_found_among_others():
    scans = [make_phantom("a", number)[0] for number in range(4)]
    copy = volume_of(ndimage.zoom(scans[2].voxels * 0.1 + 5, (2, 0.7, 0.7), order=1, grid_mode=True, mode="nearest"))
    assert pairs([*scans, stored_as(copy, (1, 2, 0), (0,))]) == [(2, 4)]


def test_a_cropped_copy_is_found_by_its_glands_surroundings():
    scans, masks = ([make_phantom("a", number)[part] for number in (0, 1, 2, 1)] for part in range(2))
    masks = [mask.voxels for mask in masks]
    crop = np.s_[1:, 17:-9, 8:-20]
    scans[3], masks[3] = scans[3].holding(scans[3].voxels[crop]), masks[3][crop]
    assert pairs(scans, masks) == [(1, 3)]


def test_one_anatomy_scanned_twice_is_two_scans():
    anatomy = make_phantom("a", 0)[1].voxels * 100.0
    assert pairs([volume_of(np.random.default_rng(seed).normal(anatomy, 5)) for seed in range(3)]) == []


@pytest.mark.parametrize("order", list(permutations(range(3))))
@pytest.mark.parametrize("flips", [(), (0,), (1,), (1, 2)])
def test_the_same_voxels_are_found_whatever_their_header_says(order, flips):
    scans = [make_phantom("b", number)[0] for number in range(2)]
    copy = volume_of(np.flip(scans[1].voxels.transpose(order), flips), (1, 1, 1))
    assert pairs([*scans, copy]) == [(1, 2)]


def test_a_cubes_voxels_are_found_in_another_order():
    cube = ndimage.zoom(make_phantom("a", 0)[0].voxels, (96 / 14, 1, 1), order=1)
    assert pairs([volume_of(cube), volume_of(cube.transpose(2, 0, 1))]) == [(0, 1)]
