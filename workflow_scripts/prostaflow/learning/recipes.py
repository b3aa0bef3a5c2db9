"""Each recipe: an architecture and its default settings. A study may override any of them."""

from dataclasses import dataclass
from typing import Any, Literal


@dataclass(frozen=True)
class Recipe:
    architecture: str
    """A module in `learning.networks`."""
    framework: Literal["torch", "keras"]
    defaults: dict[str, Any]
    task_defaults: dict[str, dict[str, Any]]


RECIPES = {
    "compact": Recipe(
        architecture="compact",
        framework="torch",
        defaults={
            "backend": "torch",
            "width": 16,
            "depth": 5,
            "intensity": "zscore",
            "neighbours": 1,
            "soft_labels": True,
            "steps_per_epoch": 100,
            "batch_size": 16,
            "optimiser": "adamw",
            "learning_rate": 0.004,
            "weight_decay": 0.05,
            "schedule": "linear",
            "warm_up": 0.05,
            "cross_entropy": 1.0,
            "rotation_deg": 15.0,
            "bias_field": 0.3,
        },
        task_defaults={
            "gland": {
                "frame": "centre",
                "size": 128,
                "crop": 0.75,
                "zoom": 1.25,
                "epochs": 40,
                "largest_component": True,
            },
            "zones": {"frame": "gland", "size": 64, "gland_use": "input", "shift": 0.06, "zoom": 1.15, "epochs": 15},
        },
    ),
    "rundo-unet": Recipe(
        architecture="unet",
        framework="keras",
        defaults={
            "backend": "tensorflow",
            "width": 64,
            "depth": 5,
            "frame": "square",
            "size": 288,
            "crop": 256 / 288,
            "intensity": "unit",
            "epochs": 50,
            "batch_size": 4,
            "optimiser": "sgd",
            "learning_rate": 0.01,
            "momentum": 0.9,
            "weight_decay": 5e-4,
            "schedule": "steps",
            "drop_epochs": (20, 40),
            "drop_factor": 0.2,
            "fill_holes": True,
        },
        task_defaults={"gland": {}, "zones": {"gland_use": "blank", "min_gland_fraction": 1 / 8}},
    ),
}
