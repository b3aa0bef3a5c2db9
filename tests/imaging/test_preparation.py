import json
from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
from scipy import ndimage

from probes import model_of
from prostaflow.errors import UserError
from prostaflow.imaging.frames import choose_frame, round_trip
from prostaflow.imaging.padding import without_padding
from prostaflow.imaging.phantoms import make_phantom
from prostaflow.imaging.postprocessing import to_mask
from prostaflow.imaging.preparation import network_inputs, network_target
from prostaflow.imaging.reading import read_volume
from prostaflow.imaging.settings import Postprocessing, Preparation
from prostaflow.imaging.views import FramedView
from prostaflow.scoring.metrics import dsc_pct
from prostaflow.steps import fit
from support import SHARED, needs_real_data, stored_as, volume_of, write_measurements

IMAGE, ZONES = make_phantom("b", 0)
GLAND = ZONES.voxels > 0


def prepared(recipe, task, image=IMAGE.voxels):
    settings, gland = model_of(recipe, task).preparation, GLAND if task == "zones" else None
    return network_inputs([image], gland, choose_frame(IMAGE, gland, settings), settings)


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_any_stored_order_comes_to_the_same_lps_array_and_back(order):
    stored = stored_as(make_phantom("a", 0)[0], order, order[:2])
    upright = stored.in_lps_order()
    assert np.array_equal(upright.voxels, make_phantom("a", 0)[0].voxels)
    assert np.array_equal(upright.on_grid_of(stored).voxels, stored.voxels)


@pytest.mark.parametrize("frame", ["scan", "square", "gland", "pad_cut", "resize_2d"])
@pytest.mark.parametrize(("size", "slice_mm"), [(64, None), (160, 2.5)])
def test_a_point_keeps_its_place_through_the_frame_and_back(frame, size, slice_mm):
    spot = np.zeros(GLAND.shape, "f4")
    spot[8, 47, 62] = 1
    spot = ndimage.gaussian_filter(spot, (0, 2, 2))
    chosen = choose_frame(IMAGE, GLAND, Preparation(frame=frame, size=size, slice_mm=slice_mm, intensity="unit"))
    assert ndimage.center_of_mass(chosen.restore(chosen.sample(spot)[chosen.slices])) == pytest.approx(
        (8, 47, 62), abs=0.05
    )


def test_the_scan_frame_measures_millimetres_on_oblong_pixels():
    bar = np.zeros((1, 200, 100), bool)
    bar[:, 80:120, 40:60] = True
    frame = choose_frame(
        volume_of(bar, (3, 0.5, 2)), None, Preparation(frame="scan", size=32, pixel_mm=1, intensity="unit")
    )
    assert frame.sample(bar).shape == (1, 100, 200)
    rows, columns = np.nonzero(frame.sample(bar)[0] > 0.5)
    assert (rows.min(), rows.max(), columns.min(), columns.max()) == (40, 59, 80, 119)


@pytest.mark.parametrize(
    ("interpolation", "expected"), [("nearest", [1, 3, 5, 7, 9, 11, 13, 15]), ("nearest_corner", range(0, 16, 2))]
)
def test_the_two_nearest_neighbour_conventions(interpolation, expected):
    ramp = np.broadcast_to(np.arange(16), (1, 16, 16))
    settings = Preparation(frame="resize_2d", size=8, intensity="unit", interpolation=interpolation)
    assert choose_frame(volume_of(ramp), None, settings).sample(ramp)[0, 0].tolist() == list(expected)


def test_3d_resize_repeats_each_slice_by_its_thickness():
    frame = choose_frame(IMAGE, None, model_of("znet", frame="resize_3d").preparation)
    assert frame.repeats.tolist() == [7] * 16


@needs_real_data
@pytest.mark.parametrize(
    ("frame", "centred", "corner"), [("pad_cut", 100, 100), ("resize_2d", 99.5, 98.3), ("resize_3d", 99.2, 86.3)]
)
def test_simulation_on_native_masks_gives_independently_computed_values(frame, centred, corner):
    paths = (SHARED / f"data/promise12-native-masks/Case{case}_segmentation.nii.gz" for case in (15, 25, 35, 45))
    masks = [read_volume(path).in_lps_order() for path in paths]
    for interpolation, expected in (("nearest", centred), ("nearest_corner", corner)):
        settings = model_of("znet", frame=frame, interpolation=interpolation).preparation
        assert round(np.mean([dsc_pct(round_trip(mask, settings), mask.voxels > 0) for mask in masks]), 1) == expected


@pytest.mark.parametrize(("recipe", "task"), [("compact", "gland"), ("compact", "zones"), ("rundo-unet", "zones")])
def test_a_scanners_gain_does_not_reach_the_network(recipe, task):
    assert np.allclose(prepared(recipe, task)["image"], prepared(recipe, task, IMAGE.voxels * 7.0)["image"], atol=0.01)


def test_rundo_sees_only_the_gland_and_its_slices():
    image = prepared("rundo-unet", "zones")["image"]
    assert image.shape == (GLAND.any(axis=(1, 2)).sum(), 288, 288, 1)
    assert np.count_nonzero(image) * (104 / 288) ** 2 == pytest.approx(GLAND.sum(), rel=0.02)


def test_znet_slices_are_equalised_and_standardised_each_alone():
    settings = model_of("znet").preparation
    image = prepared("znet", "gland")["image"].astype("f4")
    assert np.allclose([image.mean(axis=(1, 2)), image.std(axis=(1, 2)) - 1], 0, atol=0.01)
    plain = network_inputs([IMAGE.voxels], None, choose_frame(IMAGE, None, settings), replace(settings, clahe=0))[
        "image"
    ]
    assert np.histogram(image[8], 10)[0].std() < np.histogram(plain[8].astype("f4"), 10)[0].std()


def test_the_mask_only_control_is_blind_to_the_image():
    first, second = prepared("mask-only", "zones"), prepared("mask-only", "zones", IMAGE.voxels[::-1])
    assert first["image"].size == 0
    assert np.array_equal(first["hints"], second["hints"])


def test_compact_stacks_neighbouring_slices_and_counts_only_the_gland():
    arrays, settings = prepared("compact", "zones"), model_of("compact", "zones").preparation
    assert np.array_equal(arrays["image"][1:, ..., 0], arrays["image"][:-1, ..., 1])
    target = network_target([ZONES.voxels == 2], GLAND, choose_frame(IMAGE, GLAND, settings), settings)
    assert np.array_equal(target[..., 1], arrays["hints"][..., 0])
    assert (target[..., 0] <= target[..., 1]).all()


def test_holes_are_filled_small_areas_go_and_the_zones_partition_the_gland():
    gland = np.zeros((2, 12, 12), bool)
    gland[0, 1:11, 1:11] = gland[1, 1:5, 1:5] = True
    probability = np.zeros(gland.shape)
    probability[0, 0:5, 1:5] = probability[0, 7:10, 6:10] = probability[0, 1, 6:11] = probability[1, 2, 2:4] = 1
    probability[0, 2, 2] = 0
    expected = gland.astype(np.uint8)
    # The limits are floor(100 / 8) = 12 pixels on the first slice and 2 on the second.
    expected[0, 1:5, 1:5] = expected[0, 7:10, 6:10] = expected[1, 2, 2:4] = 2
    assert np.array_equal(
        to_mask(probability, gland, np.ones(3), model_of("rundo-unet", "zones").postprocessing), expected
    )


@pytest.mark.parametrize(
    ("rival", "its_probability"), [(np.s_[:, :2, :12], 0.97), (np.s_[:, :2, :8], 0.9), (np.s_[0, 0, 0], 1.0)]
)
def test_the_gland_is_kept_over_a_wide_band_a_larger_doubtful_blob_and_a_speck(rival, its_probability):
    probability, gland = np.zeros((5, 12, 12)), np.s_[1:4, 6:9, 4:8]
    probability[gland], probability[rival] = 0.95, its_probability
    settings, spacing_mm = Postprocessing(one_component=True), np.full(3, 10.0)
    assert np.array_equal(to_mask(probability, None, spacing_mm, settings), probability == 0.95)
    assert not to_mask(probability * 0, None, spacing_mm, settings).any()


@pytest.mark.parametrize("rival", [np.s_[:, :2, :12], np.s_[0, 0, 0]], ids=["larger", "smaller"])
def test_compact_keeps_the_component_with_the_highest_mean_probability_whatever_its_size(rival):
    probability, gland = np.zeros((5, 12, 12)), np.s_[1:4, 6:9, 4:8]
    probability[gland], probability[rival] = 0.95, 0.9
    probability[0, :2, 5] *= 1.1  # the larger rival has the surest voxels
    mask = to_mask(probability, None, np.ones(3), model_of("compact").postprocessing)
    assert np.array_equal(mask, probability == 0.95)


def test_thin_slices_are_resampled_and_near_ones_are_not():
    settings = replace(model_of("compact").preparation, slice_mm=3.5)
    for own_mm, count in ((1.0, 20), (3.2, 70), (7.0, 140)):
        assert len(choose_frame(volume_of(np.zeros((70, 40, 40)), (own_mm, 1, 1)), None, settings).slices) == count
    with pytest.raises(UserError, match="spacing in mm"):
        choose_frame(volume_of(np.zeros((70, 40, 40)), (3000, 500, 500)), None, settings)


def test_local_scaling_evens_out_a_coil():
    slope = np.exp(np.linspace(-0.7, 0.7, IMAGE.voxels.shape[1]))[:, None]

    def change(intensity):
        settings = model_of("compact", intensity=intensity).preparation
        plain, sloped = (
            FramedView(IMAGE.holding(IMAGE.voxels * gain), None, settings).inputs()["image"] for gain in (1, slope)
        )
        return np.abs(sloped - plain).mean(dtype=float) / plain.std(dtype=float)

    assert change("local") < 0.7 * change("zscore")


def test_blank_padding_is_the_same_as_no_scan():
    settings = replace(model_of("compact").preparation, pixel_mm=1.0)
    padded = IMAGE.holding(np.pad(IMAGE.voxels, [(0, 0), (0, 60), (80, 0)]))
    plain, seen = (FramedView(image, None, settings).inputs()["image"] for image in (IMAGE, padded))
    assert not seen[:, -60:].any()
    assert np.allclose(seen[:, :-60, 80:], plain, atol=0.15)  # the blur treats an array's edge a little differently


def test_where_no_gland_was_found_the_zones_are_empty():
    model = model_of("compact", "zones")
    view = FramedView(IMAGE, np.zeros_like(GLAND), model.preparation)
    assert not view.mask(
        view.restored(np.ones(view.inputs()["image"].shape[:3])), model.postprocessing, model.task
    ).voxels.any()


@pytest.mark.parametrize(
    ("pixel_mm", "width_mm", "expected"), [(0.5, 66, (1.2, 80)), (0.3, 27, (0.5, 80)), (2.0, 60, (1.5, 64))]
)
def test_the_window_follows_the_training_glands_and_their_pixels(tmp_path, pixel_mm, width_mm, expected):
    case = write_measurements(tmp_path / "case", spacing_mm=[pixel_mm, pixel_mm, 3.6], gland_width_mm=width_mm)
    fit.run(fit.Inputs([case]), fit.Settings(size=80, depth=4), tmp_path)
    fitted = json.loads((tmp_path / "fitted.json").read_text())
    assert (fitted["pixel_mm"], fitted["size"], fitted["slice_mm"]) == (*expected, 3.5)


def test_a_gland_on_a_blank_background_still_stands_out():
    seen = FramedView(IMAGE.holding(GLAND * 100), None, model_of("compact").preparation).inputs()["image"]
    assert np.ptp(seen[8]) > 3.5


@pytest.mark.parametrize("value", [-32768, -2000, 32767])
@pytest.mark.parametrize("intensity", ["local", "zscore", "unit", "slice_zscore"])
def test_padding_with_an_impossible_value_leaves_the_scaling_as_it_is(value, intensity):
    settings = Preparation(frame="scan", size=32, pixel_mm=1.0, intensity=intensity)
    padded = IMAGE.holding(np.pad(IMAGE.voxels, [(0, 0), (0, 20), (3, 0)], constant_values=value))
    plain, seen = (FramedView(image, None, settings).inputs()["image"] for image in (IMAGE, padded))
    assert not seen[:, -20:].any()
    assert np.allclose(seen[:, :-20, 3:], plain, atol=0.15 if intensity == "local" else 0.01)


def test_padding_that_a_rotation_blended_in_is_found_and_a_scans_own_extremes_are_not():
    turned = ndimage.rotate(IMAGE.voxels, 20, (1, 2), reshape=False, order=1, mode="grid-constant", cval=-32768)
    filled, padding = without_padding(turned)
    assert filled.min() > -IMAGE.voxels.max() / 4
    assert not padding[turned >= 0].any()
    standardised = (IMAGE.voxels - IMAGE.voxels.mean()) / IMAGE.voxels.std()
    for voxels in (standardised, standardised.clip(-1, 1), IMAGE.voxels.clip(max=900), IMAGE.voxels * GLAND):
        assert without_padding(voxels)[1] is None
