"""How long a training step takes: as `doctor` measured it, or else by its arithmetic."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from prostaflow.store.files import digest_json, read_json
from prostaflow.study.paths import ResultPaths

# A step's operations for each pixel and squared channel of the first level, as PyTorch counts them.
_OPERATIONS = {"compact": 130, "segnet": 900, "pix2pix": 250, "unet": 2200, "znet": 2100}
# Seconds for a step whatever its size, and operations a second: of an older GPU, and of four cores without bfloat16.
_GPU, _CPU = (0.02, 2e13), (0.02, 1e11)
_MARGIN = 1.5


def step_name(settings: Mapping[str, Any]) -> str:
    """The same for all trainings whose steps cost the same. `settings` are a training's."""
    training = settings["training"]
    cost = [settings["architecture"], settings["network"], settings["augmentation"], settings["window_px"]]
    return digest_json([*cost, training["batch_size"], training["optimiser"]])[:16]


def measured_steps(paths: ResultPaths, on_gpu: bool) -> dict[str, dict[str, float]]:
    """What `doctor` found on the cluster: each step's `seconds` at its `side_px`, by the step's name."""
    findings = map(read_json, sorted(Path(paths.cluster_rates).glob("*.json")))
    return {
        name: step
        for finding in findings
        if finding and finding.get("steps") and (finding["device"] != "cpu") == on_gpu
        for name, step in finding["steps"].items()
    }


def step_seconds(
    settings: Mapping[str, Any], side_px: int, on_gpu: bool, measured: Mapping[str, Mapping[str, float]]
) -> float:
    """Rather too long than too short. `side_px` is that of the window which the network trains on."""
    if step := measured.get(step_name(settings)):
        return _MARGIN * step["seconds"] * max(1, side_px / step["side_px"]) ** 2
    operations = _OPERATIONS.get(settings["architecture"].rpartition(".")[2], max(_OPERATIONS.values()))
    operations *= settings["training"]["batch_size"] * side_px**2 * settings["network"]["width"] ** 2
    fixed_s, operations_a_second = _GPU if on_gpu else _CPU
    return float(fixed_s + operations / operations_a_second)
