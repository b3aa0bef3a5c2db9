from math import prod

import numpy as np
import pytest

import probes
from probes import model_of


def kernels(result):
    return [shape for shape in result["shapes"] if len(shape) == 4]


@pytest.mark.parametrize(
    ("recipe", "widest", "convolutions", "millions"),
    [
        # The last figure of the first three is the original architecture's parameter count.
        ("rundo-unet", 1024, 23, 31.0),
        ("rundo-segnet", 512, 26, 29.4),
        ("rundo-pix2pix", 1024, 16, 54.4),
        ("znet", 1024, 31, None),
        ("znet-unet", 1024, 28, None),
    ],
)
def test_full_width_network_takes_training_steps(with_model, recipe, widest, convolutions, millions):
    model = model_of(recipe)
    assert model.training_side == 256
    result = with_model(probes.fit, model, steps=2, count=2, side=max(64, 2**model.network.depth))
    assert np.isfinite(result["losses"]).all()
    assert result["losses"][0] != result["losses"][1]
    assert result["unchanged"] == []
    assert result["frameworks"] == [model.network.backend]
    assert len(kernels(result)) == convolutions
    assert max(map(max, kernels(result))) == widest
    if millions:
        assert sum(map(prod, result["shapes"])) / 1e6 == pytest.approx(millions, abs=0.1)


@pytest.mark.parametrize(
    ("recipe", "settings"),
    [
        ("compact", {"stack": 2}),
        ("rundo-segnet", {"depth": 3}),
        ("rundo-pix2pix", {"depth": 5, "discriminator_depth": 3}),
        ("rundo-unet", {}),
        ("rundo-unet", {"backend": "torch"}),
        ("znet", {"depth": 3}),
        ("znet", {"depth": 3, "bridge": "crop", "backend": "torch"}),
        ("znet-unet", {"depth": 3}),
    ],
)
def test_narrowed_network_overfits_a_small_batch(with_model, recipe, settings):
    result = with_model(
        probes.fit,
        model_of(recipe, width=8, **settings),
        steps=300 if recipe == "rundo-segnet" else 150,
        count=4,
        side=32,
    )
    assert result["dsc"] > 0.95
    assert len(result["frameworks"]) == 1


@pytest.mark.parametrize(("recipe", "backend"), [("compact", "torch"), ("znet", "tensorflow"), ("znet", "torch")])
def test_loaded_weights_predict_as_the_trained_network_did(with_model, recipe, backend):
    trained, loaded, untrained = with_model(
        probes.reloaded_predictions,
        model_of(recipe, width=4, depth=2, backend=backend, **{"stack": 2} if recipe == "compact" else {}),
    )
    assert np.array_equal(trained, loaded)
    assert not np.array_equal(trained, untrained)


def test_segnet_unpools_each_maximum_to_where_it_came_from(on_backend):
    values = np.array([[[[1, 9, 2, 3], [4, 5, 8, 6]]]], "f4")
    assert on_backend("torch", probes.segnet_unpooling, values).tolist() == [[[[0, 9, 0, 0], [0, 0, 8, 0]]]]
    assert on_backend("torch", probes.segnet_sees_positions)


def test_discriminator_learns_to_reject_wrong_masks_and_guides_the_generator(on_backend):
    losses, gradient = on_backend("torch", probes.adversarial_game, 30)
    assert losses[-1] > 3 * losses[0]
    assert gradient > 0


def test_discriminator_halves_five_times_and_judges_patches(with_model):
    assert with_model(probes.discriminator_output_shape, model_of("rundo-pix2pix")) == (2, 1, 8, 8)


def test_adversarial_loss_reaches_the_generator(with_model):
    def losses(rate):
        model = model_of("rundo-pix2pix", width=4, depth=4, discriminator_depth=2, discriminator_learning_rate=rate)
        return with_model(probes.fit, model, steps=5, count=2, side=32)["losses"]

    assert losses(2e-4) == losses(2e-4) != losses(0.1)


def test_literal_crop_keeps_the_central_quarter(on_backend):
    values = np.arange(16).reshape(1, 4, 4, 1)
    assert on_backend("tensorflow", probes.central_half_of, values).ravel().tolist() == [5, 6, 9, 10]


@pytest.mark.parametrize(("stack", "reached"), [(1, [5]), (4, [4, 5, 6])])
def test_compact_looks_across_slices_only_in_stacks(with_model, stack, reached):
    model = model_of("compact", width=4, depth=2, stack=stack, precision="float32")
    assert with_model(probes.slices_that_feel_a_change, model, 5) == reached


def test_muons_update_has_the_gradients_directions_at_about_one_size(on_backend):
    gradient = np.random.default_rng(0).normal(size=(6, 20)).astype("f4") * np.logspace(0, -1, 6, dtype="f4")[:, None]
    left, _, right = np.linalg.svd(gradient, full_matrices=False)
    sizes = left.T @ on_backend("torch", probes.orthogonalised, gradient) @ right.T
    assert np.allclose(sizes, np.eye(6), atol=0.35)
    assert np.allclose(sizes, np.diag(np.diag(sizes)), atol=1e-3)


def test_tensorflows_batch_normalisation_kernel_does_what_keras_does(on_backend):
    values = np.random.default_rng(0).normal(2, 3, (2, 2, 3, 16)).astype("f4")
    ours, usual = (on_backend("tensorflow", probes.batch_normalised, values, is_ours) for is_ours in (True, False))
    assert len(ours) == 8
    for found, expected in zip(ours, usual, strict=True):
        assert found == pytest.approx(expected, abs=1e-4)
