"""What the Snakefile needs from Snakemake's own state."""

import os
import shlex
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import snakemake.io

from prostaflow.allocator import collect_garbage_seldom
from prostaflow.errors import UserError
from prostaflow.imaging.sources import require_utf8
from prostaflow.store.files import digest_json
from prostaflow.study.keeping import Keeper
from prostaflow.study.paths import PLAN_FOLDER
from prostaflow.study.plan import Plan, publish, read_published
from prostaflow.study.receipts import Receipt
from prostaflow.study.resources import Resources

_SITE_SETTINGS = ("slurm_partition", "gpu_partition", "gpu_type")


def open_plan(workflow: Any) -> Plan:
    collect_garbage_seldom()
    plan = _make_plan(workflow) if workflow.is_main_process else read_published()
    _guard_deletions(workflow, plan)
    return plan


def _make_plan(workflow: Any) -> Plan:
    from prostaflow.study.locks import clear_dead_locks, note_this_scheduler
    from prostaflow.study.ownership import claim_results
    from prostaflow.study.planning import make_plan  # jobs are spared these imports

    # The file is read afresh: Snakemake's `config` merges files, and has turned case ids into numbers.
    files = workflow.config_settings.configfiles or [Path(workflow.basedir) / "config.yaml"]
    try:
        require_utf8(Path.cwd())
        if len(files) > 1:
            raise UserError("give one --configfile: a study is one file.")
        plan = make_plan(files[0], workflow.config_settings.config or {})
        if not workflow.dryrun:
            claim_results(Path(files[0]), plan.paths)
            clear_dead_locks(plan.paths)
            note_this_scheduler(plan.paths)
    except (UserError, OSError) as error:
        sys.exit(f"Error: {error}")
    publish(plan)
    if not plan.stale:
        plan.show_summary(to_stderr=True)
    return plan


def _guard_deletions(workflow: Any, plan: Plan) -> None:
    """Snakemake deletes a job's outputs before it runs and after it fails, folders and all, and offers no hook."""
    keeper, remove = Keeper(plan.paths, plan.store), snakemake.io.remove

    @cache
    def receipt_paths() -> dict[str, str]:
        return {str(path): str(job.output.get("receipt", "")) for job in workflow.dag.jobs for path in job.output}

    async def remove_own(file: Any, **options: Any) -> None:
        receipt = receipt_paths().get(str(file))
        keeper.make_way(str(file), Receipt.read(Path(receipt)) if receipt else None)
        await remove(file, **options)

    snakemake.io.remove = remove_own


def forced_jobs(workflow: Any, plan: Plan) -> list[str]:
    """Those that -f, -F or -R name. The jobs after them run too, but may use the store."""
    dag = workflow.dag
    # Not `dag.reason(job).forced`, which Snakemake leaves unset where an earlier job has to run anyway.
    named = (job for job in dag.needrun_jobs() if job.rule in dag.forcerules or dag.forcefiles.intersection(job.output))
    forced = {str(path) for job in named for path in job.output}
    return [name for name in plan.jobs if plan.paths.receipt(name) in forced]


def open_resources(workflow: Any, plan: Plan) -> Resources:
    defaults = dict((workflow.resource_settings.default_resources or {}).items())
    site = {name: str(defaults[name].raw).strip("'\"") for name in _SITE_SETTINGS if name in defaults}
    return Resources(plan, site, workflow.is_main_process)


def shell_commands(workflow: Any) -> tuple[str, str]:
    """The rules' two commands: to run a job, and to look it up."""
    uses_conda = any(method.name == "CONDA" for method in workflow.deployment_settings.deployment_method)
    # Snakemake runs a rule again if its command is spelt in another way.
    own_python = shlex.quote(os.path.abspath(sys.executable))
    python = f"PYTHONPATH={_folder_with_only_the_package()} python" if uses_conda else own_python
    steps = python.replace("{", "{{").replace("}", "}}") + " -P -m prostaflow.steps"
    # The shell ignores SIGTERM so that it outlives a training's last checkpoint.
    run = f"trap '' TERM; {steps} run {{input.ticket:q}} {{threads}} 2>&1 | tee -a {{log:q}}"
    return run, f"{steps} look-up {{input.ticket:q}} 2>&1 | tee {{log:q}}"


def _folder_with_only_the_package() -> Path:
    """The package's own folder may be site-packages, whose libraries would hide those of a conda environment."""
    package = Path(__file__).parents[1]
    folder = Path(PLAN_FOLDER, f".package-{digest_json(str(package))[:12]}")
    folder.mkdir(parents=True, exist_ok=True)
    with suppress(FileExistsError):
        (folder / package.name).symlink_to(package)
    return folder
