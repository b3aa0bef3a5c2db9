"""What a Snakefile's rules ask for: their commands and their resources."""

import os
import shlex
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from prostaflow.engine.cluster.endings import Ending, Next
from prostaflow.engine.cluster.gpus import CLUSTER_GPUS, GIVEN, NONE, local_slots
from prostaflow.engine.cluster.resources import GPU_JOBS, Guess, Resources
from prostaflow.engine.cluster.site import Request, Site
from prostaflow.engine.files import digest_json
from prostaflow.engine.keeping import Keeper
from prostaflow.engine.lookups import Lookup
from prostaflow.engine.paths import PLAN_FOLDER
from prostaflow.engine.plan import Plan, Wildcards
from prostaflow.engine.receipts import Receipt
from prostaflow.engine.snakemake_internals import Snakemake, mend_slurm_plugins
from prostaflow.errors import UserError

_RESOURCES = ("mem_mb", "runtime", "gres", "slurm_partition", GPU_JOBS)
Asker = Callable[[Wildcards, int], int | str | None]


@contextmanager
def exiting_on_errors() -> Iterator[None]:
    try:
        yield
    except (UserError, OSError) as error:
        sys.exit(f"Error: {error}")


class Workflow:
    """Any of the project's: a study's, or the doctor's."""

    def __init__(self, snakemake: Snakemake) -> None:
        self.snakemake = snakemake
        mend_slurm_plugins(self._after_failure)
        with exiting_on_errors():
            self.site = Site.from_profile(snakemake.default_resources())
            if snakemake.is_scheduler and local_slots():
                snakemake.limit(GPU_JOBS, len(local_slots()))

    def start(self) -> None:
        if self.snakemake.is_submitting():
            os.environ[CLUSTER_GPUS] = GIVEN if self.site.has_gpus else NONE

    def command(self, module: str) -> str:
        """Snakemake runs a rule again if its command is spelt in another way, so this has one spelling."""
        python = shlex.quote(os.path.abspath(sys.executable))
        if self.snakemake.uses_conda:
            python = f"PYTHONPATH={_folder_with_only_the_package()} python"
        return python.replace("{", "{{").replace("}", "}}") + f" -P -m {module}"

    def resources(self, request: Callable[[Wildcards, int], Request]) -> dict[str, Asker]:
        """A function for each, as Snakemake wants them. A job on a node has been given its own."""

        def asker(name: str) -> Asker:
            return lambda wildcards, attempt: request(wildcards, attempt).get(name)

        return {name: asker(name) for name in _RESOURCES if self.snakemake.is_scheduler}

    def _after_failure(self, receipt: str, ending: Ending) -> Next:
        return "retry"


class PlannedWorkflow(Workflow):
    def __init__(self, snakemake: Snakemake, plan: Plan, guess: Guess) -> None:
        super().__init__(snakemake)
        self.plan, self._resources = plan, Resources(plan, self.site, snakemake.is_submitting, guess)
        self._job_of = {plan.paths.receipt(name): name for name in plan.by_name}
        snakemake.before_deleting(partial(_make_way, Keeper(plan.paths, plan.store)))
        steps = self.command("prostaflow.engine")
        # The shell ignores SIGTERM so that it outlives a training's last checkpoint.
        self.run_command = f"trap '' TERM; {steps} run {{input.ticket:q}} {{threads}} 2>&1 | tee -a {{log:q}}"
        self.look_up_command = f"{steps} look-up {{input.ticket:q}} 2>&1 | tee {{log:q}}"

    def start(self) -> None:
        super().start()
        self.plan.start(self.forced_jobs())

    def forced_jobs(self) -> list[str]:
        """The jobs after them run too, but may use the store."""
        return sorted(self._job_of[receipt] for receipt in self.snakemake.forced_receipts() if receipt)

    def resources_of(self, pattern: str) -> dict[str, Asker]:
        return self.resources(
            lambda wildcards, attempt: self._resources.request(self.plan.job(pattern, wildcards), attempt)
        )

    def _after_failure(self, receipt: str, ending: Ending) -> Next:
        if not receipt:
            return "retry"
        if Lookup.read(self.plan.paths, self._job_of[receipt]).is_hopeless:
            return "give up"
        return "continue" if self._resources.continues(self._job_of[receipt], ending) else "retry"


def _make_way(keeper: Keeper, output: str, receipt: str) -> None:
    keeper.make_way(output, Receipt.read(Path(receipt)) if receipt else None)


def _folder_with_only_the_package() -> Path:
    """The package's own folder may be site-packages, whose libraries would hide those of a conda environment."""
    package = Path(__file__).parents[1]
    folder = Path(PLAN_FOLDER, f".package-{digest_json(str(package))[:12]}")
    folder.mkdir(parents=True, exist_ok=True)
    with suppress(FileExistsError):
        (folder / package.name).symlink_to(package)
    return folder
