"""How long a training step takes: as `doctor` measured it, or else by its arithmetic."""

from prostaflow.engine.files import digest_json
from prostaflow.engine.step import Machine
from prostaflow.engine.typed import to_json
from prostaflow.learning.models import TrainingSettings

# A step's operations for each pixel and squared channel of the first level. In some networks every level costs as much.
_OPERATIONS = {"compact": 130, "segnet": 900, "pix2pix": 250}
_OPERATIONS_A_LEVEL = {"unet": 268, "znet": 281}
_OPERATIONS_IF_UNKNOWN = 2200
# Seconds for a step whatever its size, and operations a second: of an older GPU, and of four cores without bfloat16.
_GPU, _CPU = (0.02, 2e13), (0.02, 1e11)
_MARGIN = 1.5
CPU_THREADS = 4


def step_name(settings: TrainingSettings) -> str:
    """The same for all trainings whose steps cost the same."""
    cost = [settings.architecture, settings.network, settings.augmentation, settings.window_px]
    return digest_json(to_json([*cost, settings.training.batch_size, settings.training.optimiser]))[:16]


def step_seconds(settings: TrainingSettings, side_px: int, machine: Machine, threads: int = CPU_THREADS) -> float:
    """Rather too long than too short. `side_px` is that of the window which the network trains on."""
    if seconds := machine.measured_s.get(step_name(settings)):
        return _MARGIN * seconds
    operations = step_operations(settings, side_px)
    fixed_s, operations_a_second = _GPU if machine.has_gpu else _CPU
    share = 1 if machine.has_gpu else threads / CPU_THREADS
    return fixed_s + operations / (share * operations_a_second)


def step_operations(settings: TrainingSettings, side_px: int) -> int:
    name = settings.architecture.rpartition(".")[2]
    if name in _OPERATIONS_A_LEVEL:
        operations = _OPERATIONS_A_LEVEL[name] * settings.network.depth
    else:
        operations = _OPERATIONS.get(name, _OPERATIONS_IF_UNKNOWN)
    return operations * settings.training.batch_size * side_px**2 * settings.network.width**2
