"""The recipes against the papers' numbers."""

from math import log

import numpy as np
import pytest

import probes
from probes import model_of
from prostaflow.learning.schedule import Schedule

TINY = {"width": 1, "depth": 1}


@pytest.mark.parametrize(
    ("recipe", "framework", "depth", "batch_size", "optimiser", "rates"),
    [
        ("rundo-segnet", "torch", 5, 8, "sgd", (0.01, 0.002, 0.0004)),
        ("rundo-unet", "keras", 4, 4, "sgd", (0.01, 0.002, 0.0004)),
        ("rundo-pix2pix", "torch", 8, 12, "adam", (0.01, 0.001, 0.0001)),
    ],
)
def test_rundo_defaults(recipe, framework, depth, batch_size, optimiser, rates):
    model = model_of(recipe, "zones")
    training = model.training
    assert (model.recipe.framework, model.network.depth, model.network.width) == (framework, depth, 64)
    assert (training.batch_size, training.optimiser, training.cross_entropy) == (batch_size, optimiser, 0)
    assert (model.preparation.size, model.training_side, model.preparation.gland_use) == (288, 256, "blank")
    assert (model.augmentation.flip, model.augmentation.rotation_deg, model.augmentation.zoom) == (True, 0, 1)
    assert (model.postprocessing.fill_holes, model.postprocessing.min_gland_fraction) == (True, 1 / 8)
    if optimiser == "sgd":
        assert (training.momentum, training.weight_decay) == (0.9, 5e-4)
    else:
        assert (training.discriminator_learning_rate, model.network.discriminator_depth) == (2e-4, 5)
    schedule = Schedule(training, np.arange(24), seed=0)
    expected = np.repeat(rates, np.multiply([20, 20, 10], 24 // batch_size))
    assert [schedule.learning_rate(step) for step in range(schedule.total_steps)] == pytest.approx(expected)


@pytest.mark.parametrize("recipe", ["znet", "znet-unet"])
def test_znet_defaults(recipe):
    model = model_of(recipe)
    training, preparation = model.training, model.preparation
    assert (model.recipe.framework, model.network.backend, model.network.depth) == ("keras", "tensorflow", 5)
    assert (training.optimiser, training.batch_size, training.batch_size * training.steps_per_epoch) == (
        "adam",
        8,
        15000,
    )
    assert (preparation.frame, preparation.size, preparation.intensity) == ("resize_2d", 256, "slice_zscore")
    assert (preparation.isotropic_mm, model.postprocessing.threshold) == (0.5, 0.5)
    assert (
        min(preparation.clahe, training.dice_smoothing, model.augmentation.rotation_deg, model.augmentation.zoom - 1)
        > 0
    )
    schedule = Schedule(training, np.arange(24), seed=0)
    assert {schedule.learning_rate(step) for step in range(0, schedule.total_steps, 100)} == {0.001}


def test_pretraining_sees_the_unmasked_gland_slices():
    model = model_of("rundo-unet", "zones", pretrain="promise12").for_pretraining()
    assert (model.task.name, model.preparation.gland_use, model.training.slices) == ("gland", "none", "labelled")
    assert (model.preparation.size, model.training.epochs) == (288, 50)


# Two slices of two pixels, with probabilities (0.8, 0.5) and (0.2, 0.5), and references (1, 1) and (0, 1).
LOGITS = np.reshape([log(4), 0, -log(4), 0], (2, 1, 2, 1))
TARGET = np.stack([np.reshape([1, 1, 0, 1], (2, 1, 2)), np.ones((2, 1, 2))], axis=-1)


@pytest.mark.parametrize(
    ("recipe", "settings", "expected"),
    [
        ("rundo-segnet", {}, -2 * 1.8 / (2 + 3)),
        ("rundo-unet", {}, -2 * 1.8 / (2 + 3)),
        ("rundo-unet", {"dice_over": "slice"}, -(2 * 1.3 / 3.3 + 2 * 0.5 / 1.7) / 2),
        ("rundo-segnet", {"output": "linear"}, -2 * log(4) / 3),
        ("znet", {}, -(2 * 1.8 + 1) / (2 + 3 + 1)),
        ("compact", {}, -(2 * 1.8 + 1) / 6 - log(0.8 * 0.5 * 0.8 * 0.5) / 4),
    ],
)
def test_loss_on_a_worked_example(with_model, recipe, settings, expected):
    assert with_model(probes.loss_of, model_of(recipe, **TINY, **settings), LOGITS, TARGET) == pytest.approx(
        expected, 1e-5
    )


def test_pixels_that_do_not_count_leave_the_loss_alone(with_model):
    model, target = model_of("compact", **TINY), TARGET.copy()
    target[1] = 0
    assert with_model(probes.loss_of, model, LOGITS, target) == pytest.approx(-(2 * 1.3 + 1) / 4.3 - log(0.4) / 2, 1e-5)


@pytest.mark.parametrize("backend", ["tensorflow", "torch"])
@pytest.mark.parametrize("optimiser", ["sgd", "adam", "adamw"])
def test_optimiser_steps_agree_across_frameworks(with_model, optimiser, backend):
    random = np.random.default_rng(0)
    start = random.normal(size=6).astype("f4")
    # Tiny gradients show where epsilon is added; a falling rate shows where momentum meets it.
    gradients = (random.normal(size=(4, 6)) * np.logspace(0, -7, 6)).astype("f4")
    start[-1], rates = 0, [0.1, 0.1, 0.02, 0.02]
    settings = {**TINY, "optimiser": optimiser, "weight_decay": 0.05}
    in_torch = with_model(probes.optimised, model_of("rundo-segnet", **settings), start, gradients, rates)
    in_keras = with_model(
        probes.optimised, model_of("rundo-unet", backend=backend, **settings), start, gradients, rates
    )
    assert in_keras == pytest.approx(in_torch, rel=1e-4, abs=1e-7)
    assert np.abs(in_torch - start).max() > 0.01


@pytest.mark.parametrize("budget", [0.1, 4, 100, 2000])
def test_the_budget_scales_compacts_arithmetic_and_yields_to_a_named_setting(budget):
    def cost(model):
        return model.network.width**2 * model.preparation.size**2 * model.training.batch_size * model.training.epochs

    assert cost(model_of("compact", budget=budget)) / cost(model_of("compact")) == pytest.approx(budget, rel=0.05)
    assert model_of("compact", budget=budget, width=5).network.width == 5


@pytest.mark.parametrize("budget", [1, 4, 100, 2000])
def test_a_larger_budgets_network_sees_about_as_far(budget):
    model, usual = model_of("compact", budget=budget), model_of("compact")
    coarsest, usual_coarsest = (each.preparation.size / 2**each.network.depth for each in (model, usual))
    assert coarsest == pytest.approx(usual_coarsest, rel=0.4)
