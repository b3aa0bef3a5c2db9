"""Each recipe: an architecture and its default settings. A study may override any of them."""

from dataclasses import dataclass
from math import ceil, log2
from typing import Any, Literal

# Settings by name, as a study file has them.
Defaults = dict[str, Any]


@dataclass(frozen=True)
class Recipe:
    architecture: str
    """A module in `learning.networks`."""
    framework: Literal["torch", "keras"]
    defaults: Defaults
    tasks: dict[str, Defaults]
    """The tasks that it can do, with the defaults that differ between them."""
    is_control: bool = False
    citation: str | None = None

    @property
    def architecture_module(self) -> str:
        return f"prostaflow.learning.networks.{self.architecture}"


# Settings that only some architectures read. To give one to another is an error, as it would change nothing.
OWN_SETTINGS = {
    "budget": "compact",
    "stack": "compact",
    "batch_norm": "unet",
    "bridge": "znet",
    "discriminator_depth": "pix2pix",
    "discriminator_learning_rate": "pix2pix",
    "dice_weight": "pix2pix",
}

_REGIONS: Defaults = {"region_share": 0.25}
_COMPACT = {
    "width": 32,
    "depth": 4,
    "stack": 8,
    "fit_to_cohort": True,
    "neighbours": 1,
    "soft_labels": True,
    "steps_per_epoch": 100,
    "batch_size": 24,
    "optimiser": "muon",
    "learning_rate": 0.006,
    "weight_decay": 0.05,
    "schedule": "linear",
    "warm_up": 0.05,
    "cross_entropy": 1.0,
    "dice_smoothing": 1.0,
    "mirror_at_test": True,
    "rotation_deg": 15.0,
    "slice_zoom": 1.25,
    "bend": 0.05,
    "bias_field": 0.3,
    "contrast": 0.4,
    "noise": 0.4,
}
_COMPACT_GLAND = {
    "frame": "scan",
    "size": 96,
    "intensity": "local",
    "epochs": 40,
    "slices": "near",
    "focus": 0.8,
    "narrow_field": 0.15,
    "zoom": 1.25,
    "coil": 0.5,
    "one_component": True,
}
_COMPACT_ZONES = {
    "frame": "gland",
    "size": 80,
    "intensity": "zscore",
    "gland_use": "input",
    "shift": 0.06,
    "zoom": 1.15,
    "swell": 0.4,
    "batch_size": 16,
    "epochs": 15,
}
# A network can tell a crop's middle from its rim, and all of a whole scan looks like a middle. So tissue far from the
# gland must also come in the middle of some crops, or it is taken for gland.
_FAR_FROM_THE_GLAND = {"focus": 0.7, "shift": 0.15, "saturation_band": 0.5}
_COMPACT_TASKS = {
    "gland": _COMPACT_GLAND | _FAR_FROM_THE_GLAND | {"component_rule": "surest"},
    "zones": _COMPACT_ZONES,
    "regions": _COMPACT_GLAND | _REGIONS,
}

_BY_RUNDO = "Rundo et al., CNN-based Prostate Zonal Segmentation on T2-weighted MR Images: A Cross-dataset Study"
_RUNDO = {
    "width": 64,
    "frame": "square",
    "size": 288,
    "crop": 256 / 288,
    "crop_at_test": True,
    "intensity": "zscore",
    "epochs": 50,
    "drop_epochs": (20, 40),
    "fill_holes": True,
}
_RUNDO_SGD = _RUNDO | {"optimiser": "sgd", "learning_rate": 0.01, "weight_decay": 5e-4, "drop_factor": 0.2}
_RUNDO_ADAM = _RUNDO | {"optimiser": "adam", "learning_rate": 0.01, "momentum": 0.5, "drop_factor": 0.1}
_RUNDO_TASKS = {"gland": {}, "regions": _REGIONS, "zones": {"gland_use": "blank", "min_gland_fraction": 1 / 8}}

_BY_ZHANG = "Zhang et al., Prostate Segmentation using Z-net, arXiv:1901.06115"
_ZNET = {
    "width": 32,
    "depth": 5,
    "frame": "resize_2d",
    "size": 256,
    "interpolation": "nearest_corner",
    "clahe": 0.05,
    "intensity": "slice_zscore",
    "rotation_deg": 10.0,
    "zoom": 1.2,
    "epochs": 20,
    "steps_per_epoch": 15_000 // 8,
    "batch_size": 8,
    "optimiser": "adam",
    "learning_rate": 0.001,
    "dice_smoothing": 1.0,
}
_ZNET_TASKS = {"gland": {}, "regions": _REGIONS, "zones": {"gland_use": "blank"}}

RECIPES = {
    "compact": Recipe("compact", "torch", _COMPACT, _COMPACT_TASKS),
    "rundo-segnet": Recipe(
        "segnet", "torch", _RUNDO_SGD | {"depth": 5, "batch_size": 8}, _RUNDO_TASKS, citation=_BY_RUNDO
    ),
    "rundo-unet": Recipe(
        "unet",
        "keras",
        _RUNDO_SGD | {"depth": 4, "batch_size": 4, "batch_norm": False},
        _RUNDO_TASKS,
        citation=_BY_RUNDO,
    ),
    "rundo-pix2pix": Recipe(
        "pix2pix", "torch", _RUNDO_ADAM | {"depth": 8, "batch_size": 12}, _RUNDO_TASKS, citation=_BY_RUNDO
    ),
    "znet": Recipe("znet", "keras", _ZNET, _ZNET_TASKS, citation=_BY_ZHANG),
    "znet-unet": Recipe("unet", "keras", _ZNET, _ZNET_TASKS, citation=_BY_ZHANG),
    "mask-only": Recipe(
        "compact", "torch", _COMPACT, {"zones": _COMPACT_ZONES | {"gland_use": "only", "width": 8, "epochs": 5}}, True
    ),
}


def default_settings(recipe: Recipe, task: str, budget: float = 1.0) -> Defaults:
    settings = (
        {"backend": "tensorflow" if recipe.framework == "keras" else "torch"} | recipe.defaults | recipe.tasks[task]
    )
    return settings | _for_budget(settings, budget) if recipe.architecture == "compact" else settings


def for_own_architecture(usual: Defaults, framework: str) -> Defaults:
    """How a recipe's defaults change. Most networks see one slice at a time, and Keras has no Muon."""
    if framework == "torch":
        return {"stack": 1, "backend": "torch"}
    adamw = {"optimiser": "adamw", "learning_rate": 0.003} if usual["optimiser"] == "muon" else {}
    return {"stack": 1, "backend": "tensorflow"} | adamw


def for_fine_tuning(usual: Defaults) -> Defaults:
    """A shorter and gentler training, which keeps more of what the first weights know."""
    epochs = ceil(usual["epochs"] / 4)
    drops = tuple(ceil(epoch / 4) for epoch in usual.get("drop_epochs", ()))
    return {"epochs": epochs, "drop_epochs": drops, "learning_rate": usual["learning_rate"] / 4}


def _for_budget(usual: Defaults, budget: float) -> dict[str, int]:
    """About `budget` times the arithmetic. Width, pixels and batch grow slowly, and the steps take the rest."""
    growth = max(1.0, budget) ** (1 / 8)
    # More pixels are smaller ones, so it takes more levels to see as far.
    depth = usual["depth"] + round(log2(growth))
    units = {"width": 8, "size": 2**depth, "batch_size": usual["stack"]}
    grown = {key: round(usual[key] * growth / unit) * unit for key, unit in units.items()}
    width, size, batch = (grown[key] / usual[key] for key in units)
    return grown | {"depth": depth, "epochs": max(1, round(usual["epochs"] * budget / (width**2 * size**2 * batch)))}
