"""Plan and train nnU-Net on one fold's training cases."""

from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from safetensors.numpy import save

from prostaflow.engine.sources import megabytes
from prostaflow.engine.step import Machine, Size, Step
from prostaflow.learning.checkpoints import Checkpoints
from prostaflow.learning.engine import import_framework
from prostaflow.learning.models import WEIGHTS
from prostaflow.learning.nnunet.settings import LIBRARIES, PLANS, NnUnetSettings
from prostaflow.learning.progress import Progress
from prostaflow.learning.training import take_steps
from prostaflow.learning.training_files import write_environment, write_history
from prostaflow.steps.train import one_seed, read_cases

# For one step on an older GPU, by its preset. A CPU takes this many times longer.
_GPU_SECONDS, _CPU_FACTOR = {"standard": 0.4, "resenc_m": 0.5, "resenc_l": 1.2, "resenc_xl": 2.2}, 100
_MEGABYTES = {"GPU": 12_000, "CPU": 24_000}


@dataclass(frozen=True)
class Inputs:
    inputs: list[str]
    target: list[str]


@dataclass(frozen=True)
class Settings:
    nnunet: NnUnetSettings
    seed: list[int]


def run(inputs: Inputs, settings: Settings, out: Path, checkpoint: Path) -> dict[str, str]:
    import_framework("torch")
    from prostaflow.learning.nnunet.planning import plan
    from prostaflow.learning.nnunet.trainer import Trainer

    own, cases, seed = settings.nnunet, read_cases(inputs.inputs, inputs.target), one_seed(settings.seed)
    print(f"nnU-Net is planning on {len(inputs.inputs):,} cases", flush=True)
    # Beside `out`, as a node's own temporary folder may be small.
    with TemporaryDirectory(dir=out.parent) as scratch, Path(scratch, "log").open("w") as log:
        with redirect_stdout(log):
            trainer = Trainer(*plan(cases, own, Path(scratch)), own, seed)
        try:
            progress = Progress(own.epochs * own.steps_per_epoch)
            losses = take_steps(
                trainer.take_step, trainer, own.steps_per_epoch, own.epochs, Checkpoints(checkpoint), progress
            )
        finally:
            trainer.stop()
    (out / WEIGHTS).write_bytes(save(trainer.weights()))
    (out / PLANS).write_text(trainer.plans())
    write_history(losses, own.steps_per_epoch, trainer.learning_rate, out)
    return write_environment(trainer.device, (f"{__name__}:run", *LIBRARIES), out)


def _size(inputs: Inputs, settings: Settings, machine: Machine) -> Size:
    own = settings.nnunet
    seconds = own.epochs * own.steps_per_epoch * _GPU_SECONDS[own.preset] * (1 if machine.has_gpu else _CPU_FACTOR)
    planning = Size.of_scans(list(map(megabytes, inputs.inputs)))
    return Size(_MEGABYTES["GPU" if machine.has_gpu else "CPU"], 2 * planning.minutes + seconds / 60)


STEP = Step("train_nnunet", run, size=_size, framework=lambda settings: LIBRARIES, resumes=True)
