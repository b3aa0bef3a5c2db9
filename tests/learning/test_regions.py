import numpy as np
import pytest

import probes
from probes import model_of
from prostaflow.errors import UserError
from prostaflow.imaging.formats.nifti import write_nifti
from prostaflow.imaging.mask_files import MaskRules, Scan
from prostaflow.imaging.masks import read_own_regions
from prostaflow.imaging.phantoms import make_phantom
from prostaflow.imaging.postprocessing import to_regions
from prostaflow.imaging.settings import Postprocessing
from prostaflow.learning.training_set import gather


@pytest.mark.parametrize(
    ("regions", "mirrors"),
    [
        (["pz", "cg", "seminal_vesicles"], True),
        (["pz", "nvb_left"], False),
        (["links", "rechts"], False),
        (["sv1"], False),
    ],
)
def test_only_regions_that_are_known_to_have_no_side_are_mirrored(regions, mirrors):
    augmentation = model_of("compact", "regions", regions).augmentation
    assert (augmentation.flip, augmentation.mirror_at_test) == (mirrors, mirrors)


def test_a_left_region_cannot_be_flipped_on_request():
    with pytest.raises(UserError, match="flip: mirroring would move `left_sv`"):
        model_of("compact", "regions", ["left_sv"], flip=True)


def test_a_region_on_one_slice_in_two_hundred_is_in_a_quarter_of_the_visits():
    target = np.zeros((200, 4, 4, 3), "f2")
    target[50:150, ..., 0] = target[7, 0, 0, 1] = target[..., 2] = 1
    case = {"image": target[..., :1], "hints": target[..., :0], "target": target, "repeats": np.ones(200, int)}
    pool = gather([case], model_of("compact", "regions", ["a", "b"]).training, None).pool
    assert 0.25 <= np.mean(pool == 7) < 0.26
    assert set(pool) == set(range(200))


def test_the_loss_is_the_mean_of_each_regions(with_model):
    logits, regions = np.random.default_rng(0).normal(size=(2, 2, 4, 4, 2))
    target = np.concatenate([regions > 0, np.ones((2, 4, 4, 1))], axis=-1)
    alone = [with_model(probes.loss_of, model_of("compact"), logits[..., [k]], target[..., [k, 2]]) for k in range(2)]
    assert with_model(probes.loss_of, model_of("compact", "regions", ["a", "b"]), logits, target) == pytest.approx(
        np.mean(alone)
    )


def test_a_border_between_regions_is_no_hole_and_only_the_gland_is_kept_in_one_piece():
    pz, cg, lesion = probabilities = np.zeros((3, 1, 1, 9), "f4")
    pz[0, 0], cg[0, 0], lesion[0, 0] = (
        [0.9, 0.45, 0, 0, 0.6, 0, 0, 0, 0],
        [0, 0.4, 0.9, *[0] * 6],
        [*[0] * 6, 0.9, 0, 0.9],
    )
    mask = to_regions(probabilities, ["pz", "cg", "lesion"], np.ones(3), Postprocessing(one_component=True))
    assert mask.ravel().tolist() == [1, 1, 2, 0, 0, 0, 3, 0, 3]


def test_regions_come_from_labels_or_columns_and_may_not_overlap(tmp_path):
    image, zones = make_phantom("a", 0)
    for name, voxels in (("mask", zones.voxels), ("lesion", (zones.voxels == 1).astype("u1"))):
        write_nifti(zones.holding(voxels), tmp_path / f"{name}.nii")
    files, scan = {name: tmp_path / f"{name}.nii" for name in ("mask", "lesion")}, Scan(image, tmp_path / "t2.nii")
    labels = {"pz": [1], "cg": [2], "vesicles": [3]}
    found = read_own_regions(files, labels, ["lesion", "vesicles", "cg"], scan, MaskRules())
    assert np.array_equal(found, [zones.voxels == label for label in (1, 3, 2)])
    with pytest.raises(UserError, match="`lesion` and `pz` both claim"):
        read_own_regions(files, labels, ["pz", "lesion"], scan, MaskRules())
