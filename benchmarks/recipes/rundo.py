"""How long Rundo et al.'s 72 trainings and 3 pre-trainings take, at measured rates."""

from collections.abc import Mapping

from benchmarks.recipes.orders import Order

RECIPES = ("rundo-segnet/zones", "rundo-unet/zones", "rundo-pix2pix/zones")
# Each of the paper's 193 + 503 slices trains three of four folds, in two setups, with and without pre-training.
_SLICE_PASSES = (193 + 503) * 3 * 2 * 2
_PROMISE12_GLAND_SLICES = 691 * 50 / 46  # counted on 46 of its 50 cases
_TRAININGS_A_RECIPE = 25


def minutes(orders: Mapping[str, Order], step_s: Mapping[str, float], start_up_s: Mapping[str, float]) -> str:
    stepping_s = 0.0
    for name in RECIPES:
        training = orders[name]["settings"]["training"]
        steps = (_SLICE_PASSES + _PROMISE12_GLAND_SLICES) * training["epochs"] / training["batch_size"]
        stepping_s += steps * step_s[name]
    starting_s = _TRAININGS_A_RECIPE * sum(start_up_s[name] for name in RECIPES)
    return f"{stepping_s / 60:,.0f} min of stepping, and {starting_s / 60:,.0f} min of start-up"
