from collections import Counter

import numpy as np
import pytest

import probes
from probes import model_of
from prostaflow.learning.schedule import Schedule

TINY = {"width": 1, "depth": 1}
BOTH_FRAMEWORKS = pytest.mark.parametrize("recipe", ["rundo-segnet", "rundo-unet"])


def coordinates(count=3, size=16):
    """Slices whose channels are the row, the column, the slice's number and the row again."""
    number, row, column = np.indices((count, size, size))
    return np.stack([row, column, number, row], axis=-1).astype("f2")


@BOTH_FRAMEWORKS
def test_crop_and_flip_move_whole_pixels_and_reach_every_corner(with_model, recipe):
    slices, chosen = coordinates(), [2, 0, 1] * 40
    inputs, target = with_model(probes.batch_of, model_of(recipe, **TINY), slices, 12, chosen)
    seen = set()
    for number, batch in zip(chosen, np.concatenate([inputs, target], axis=-1), strict=True):
        top, left, flipped = int(batch[0, 0, 0]), int(batch[..., 1].min()), bool(batch[0, 0, 1] > batch[0, 1, 1])
        assert np.array_equal(batch[:, ::-1] if flipped else batch, slices[number, top : top + 12, left : left + 12])
        seen.add((top, left, flipped))
    assert [set(values) for values in zip(*seen, strict=True)] == [set(range(5)), set(range(5)), {False, True}]


@BOTH_FRAMEWORKS
def test_rotation_and_zoom_stay_in_range_and_move_the_target_alike(with_model, recipe):
    model = model_of(recipe, **TINY, rotation_deg=20, zoom=1.3, flip=False)
    inputs, target = with_model(probes.batch_of, model, coordinates(size=32), 28, [1] * 50)
    assert np.array_equal(inputs[..., 0], target[..., 1])
    down = inputs[:, 15, 14] - inputs[:, 14, 14]
    assert 15 < np.abs(np.degrees(np.arctan2(down[:, 1], down[:, 0]))).max() <= 20.01
    assert 1.15 < np.exp(np.abs(np.log(np.hypot(*down.T)))).max() <= 1.3


@pytest.mark.parametrize("setting", ["bias_field", "coil", "contrast", "noise"])
def test_intensities_change_only_in_the_image(with_model, setting):
    plain, changed = (
        with_model(probes.batch_of, model_of("rundo-segnet", **TINY, **{setting: strength}), coordinates(), 12, [0, 1])
        for strength in (0, 0.3)
    )
    assert not np.allclose(plain[0][..., 0], changed[0][..., 0])
    assert np.array_equal(plain[0][..., 1], changed[0][..., 1])
    assert np.array_equal(plain[1], changed[1])


@pytest.mark.parametrize("task", ["gland", "zones"])
def test_a_stack_is_one_cases_slices_in_order_moved_alike(with_model, task):
    model, lengths = model_of("compact", task, **TINY, narrow_field=0), [3, 20, 9]
    inputs, target = with_model(probes.batch_of, model, coordinates(32), 12, range(32), lengths=lengths)
    numbers, case_of = target[:, 0, 0, 0].round().astype(int).reshape(32, 8), np.repeat(range(3), lengths)
    assert (case_of[numbers] == case_of[:, None]).all()
    assert set(np.diff(numbers[3:23]).ravel()) == {0, 1, 2}
    assert {0, 2, 3, 22, 23, 31} <= set(numbers.ravel())
    for places in (inputs[..., 1], target[..., 1]):
        assert np.ptp(places.reshape(32, 8, -1), axis=1).max() == 0


def test_a_set_too_large_for_the_device_gives_the_same_batches(with_model):
    arguments = (probes.batch_of, model_of("compact", **TINY), coordinates(), 12, [2, 0])
    for resident, streamed in zip(with_model(*arguments), with_model(*arguments, resident_bytes=0), strict=True):
        assert np.array_equal(resident, streamed)


@pytest.mark.parametrize("pool", [[0, 1, 2], [0, 0, 3, 4, 5, 6, 7, 8, 9, 11]])
def test_passes_visit_the_pool_evenly_in_full_batches(pool):
    schedule = Schedule(model_of("rundo-unet").training, np.array(pool), seed=3)
    batches = [schedule.slices(step) for step in range(len(pool))]
    assert {len(batch) for batch in batches} == {4}
    assert Counter(np.concatenate(batches)) == Counter(pool * 4)


def test_linear_schedule_warms_up_then_falls_towards_zero():
    training = model_of("compact", epochs=1, steps_per_epoch=10, warm_up=0.2, learning_rate=8).training
    rates = [Schedule(training, np.arange(5), 0).learning_rate(step) for step in range(10)]
    assert rates == pytest.approx([4, 8, 8, 7, 6, 5, 4, 3, 2, 1])


def test_a_narrowed_field_has_no_image_or_region_at_its_edges_and_still_counts(with_model):
    model = model_of("rundo-segnet", **TINY, narrow_field=0.5)
    inputs, target = with_model(probes.batch_of, model, np.ones((1, 16, 16, 3), "f2"), 16, [0] * 20)
    assert np.array_equal(inputs[..., 0], target[..., 0])
    assert 0.5 < inputs.mean() < 0.9
    assert inputs[:, 4:-4, 4:-4].all()
    assert target[..., 1].all()


@BOTH_FRAMEWORKS
def test_a_saturation_band_dims_the_front_or_back_of_some_images_and_changes_no_target(with_model, recipe):
    model = model_of(recipe, **TINY, saturation_band=0.5)
    inputs, target = with_model(probes.batch_of, model, np.full((1, 256, 256, 3), 5, "f2"), 256, [0] * 40)
    in_front, at_back = (inputs[:, rows, 100:156].mean(axis=(1, 2, 3)) < 3.1 for rows in (np.s_[:20], np.s_[-20:]))
    assert 25 > in_front.sum() > at_back.sum() > 0
    assert not (in_front & at_back).any()
    assert (inputs[~in_front & ~at_back] == 5).all()
    assert np.allclose(inputs[:, 96:160, 96:160], 5, atol=0.1)
    assert (target == 5).all()


def test_a_saturation_bands_noise_differs_between_slices(with_model):
    plain = {"noise": 0, "bias_field": 0, "contrast": 0, "coil": 0, "narrow_field": 0, "shift": 0, "focus": 0}
    model = model_of("compact", **TINY, **plain, zoom=1, bend=0, rotation_deg=0, saturation_band=1)
    inputs, _ = with_model(probes.batch_of, model, np.zeros((8, 256, 256, 3), "f2"), 256, [4] * 4, lengths=[8])
    for stack in inputs.reshape(4, 8, 256, 256):
        band = max(stack[:, :20, 70:186], stack[:, -20:, 70:186], key=np.std).reshape(8, -1)
        assert np.abs(np.corrcoef(band) - np.eye(8)).max() < 0.2
