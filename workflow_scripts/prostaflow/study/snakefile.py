"""What the Snakefile needs from Snakemake's own state."""

import os
import shlex
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import snakemake.io

from prostaflow.allocator import collect_garbage_seldom
from prostaflow.cluster.endings import Ending
from prostaflow.cluster.gpus import CLUSTER_GPUS, GIVEN, NONE, local_slots
from prostaflow.cluster.resources import GPU_JOBS, Resources
from prostaflow.cluster.site import SETTINGS, Site
from prostaflow.cluster.snakemake_slurm import Verdict, mend_job_steps, mend_submitting
from prostaflow.errors import UserError
from prostaflow.imaging.sources import require_utf8
from prostaflow.store.files import digest_json
from prostaflow.study.keeping import Keeper
from prostaflow.study.paths import PLAN_FOLDER
from prostaflow.study.plan import Plan, publish, read_published
from prostaflow.study.receipts import Receipt

_TRIAL_MB, _TRIAL_MINUTES = 8000, 15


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
        if not workflow.output_settings.dryrun:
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


def open_cluster(workflow: Any, verdict: Verdict = lambda job, ending: (False, False)) -> Site:
    defaults = dict((workflow.resource_settings.default_resources or {}).items())
    mend_submitting(verdict)
    mend_job_steps()
    try:
        if workflow.is_main_process and local_slots():
            workflow.register_resource(GPU_JOBS, len(local_slots()))
        return Site.from_profile({name: str(defaults[name].raw).strip("'\"") for name in SETTINGS if name in defaults})
    except UserError as error:
        sys.exit(f"Error: {error}")


def open_resources(workflow: Any, plan: Plan) -> tuple[Site, Callable[[str], dict[str, Any]]]:
    """The site, and each rule's resources by its jobs' pattern. A job on a node has been given its own."""
    names = {plan.paths.receipt(name): name for name in plan.jobs}

    def verdict(job: Any, ending: Ending) -> tuple[bool, bool]:
        name = None if job.is_group() else names.get(str(job.output.get("receipt")))
        return (resources.is_hopeless(name), resources.continues(name, ending)) if name else (False, False)

    site = open_cluster(workflow, verdict)
    resources = Resources(plan, site, lambda: not workflow.local_exec)
    return site, resources.of if workflow.is_main_process else lambda pattern: {}


def trial_resources(workflow: Any, site: Site) -> dict[str, Any]:
    def asker(name: str) -> Callable[[Any], Any]:
        return lambda wildcards: site.request(_TRIAL_MB, _TRIAL_MINUTES, True, not workflow.local_exec)[name]

    return {name: asker(name) for name in site.request(0, 0, False, False) if workflow.is_main_process}


def tell_jobs_where_they_run(workflow: Any, site: Site) -> None:
    if not workflow.local_exec:
        os.environ[CLUSTER_GPUS] = GIVEN if site.has_gpus else NONE


def shell_commands(workflow: Any) -> tuple[str, str]:
    """The rules' two commands: to run a job, and to look it up."""
    steps = f"{_python(workflow)} -m prostaflow.steps"
    # The shell ignores SIGTERM so that it outlives a training's last checkpoint.
    run = f"trap '' TERM; {steps} run {{input.ticket:q}} {{threads}} 2>&1 | tee -a {{log:q}}"
    return run, f"{steps} look-up {{input.ticket:q}} 2>&1 | tee {{log:q}}"


def doctor_command(workflow: Any) -> str:
    return f"{_python(workflow)} -m prostaflow.doctor {{input:q}} {{output:q}} > {{log:q}} 2>&1"


def _python(workflow: Any) -> str:
    uses_conda = any(method.name == "CONDA" for method in workflow.deployment_settings.deployment_method)
    # Snakemake runs a rule again if its command is spelt in another way.
    own_python = shlex.quote(os.path.abspath(sys.executable))
    python = f"PYTHONPATH={_folder_with_only_the_package()} python" if uses_conda else own_python
    return python.replace("{", "{{").replace("}", "}}") + " -P"


def _folder_with_only_the_package() -> Path:
    """The package's own folder may be site-packages, whose libraries would hide those of a conda environment."""
    package = Path(__file__).parents[1]
    folder = Path(PLAN_FOLDER, f".package-{digest_json(str(package))[:12]}")
    folder.mkdir(parents=True, exist_ok=True)
    with suppress(FileExistsError):
        (folder / package.name).symlink_to(package)
    return folder
