"""The one module that uses private names of Snakemake and its Slurm plugins. pyproject.toml holds each to a release."""

import os
import shlex
import subprocess
import sys
from collections.abc import AsyncIterator, Callable
from functools import cache, partialmethod
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import snakemake.io

from prostaflow.engine.cluster.endings import COMPLETED, NEVER_STARTS, VANISHED, Ending, Next, Watcher

_LONGEST_PAUSE_S = 60
_WHERE_SLURM_IS = ("SLURM_CONF", "SLURM_CONF_SERVER")

# What follows a failed job, which is given by the path of its receipt if it has one.
Verdict = Callable[[str, Ending], Next]


class Snakemake:
    """The `workflow` object of a Snakefile."""

    def __init__(self, workflow: Any) -> None:
        self._workflow = workflow
        self.is_scheduler: bool = workflow.is_main_process
        self.is_dry_run: bool = workflow.output_settings.dryrun
        self.uses_conda = any(method.name == "CONDA" for method in workflow.deployment_settings.deployment_method)
        self.config_files: list[Path] = list(
            workflow.config_settings.configfiles or [Path(workflow.basedir, "config.yaml")]
        )
        self.config_overrides: dict[str, object] = workflow.config_settings.config or {}

    def is_submitting(self) -> bool:
        """Known only once the Snakefile has been read."""
        return not self._workflow.local_exec

    def default_resources(self) -> dict[str, str]:
        defaults = self._workflow.resource_settings.default_resources or {}
        return {name: str(resource.raw).strip("'\"") for name, resource in defaults.items()}

    def limit(self, resource: str, total: int) -> None:
        self._workflow.register_resource(resource, total)

    def forced_receipts(self) -> set[str]:
        """Of the jobs that -f, -F or -R name."""
        dag = self._workflow.dag
        # Not `dag.reason(job).forced`, which Snakemake leaves unset where an earlier job has to run anyway.
        named = (
            job for job in dag.needrun_jobs() if job.rule in dag.forcerules or dag.forcefiles.intersection(job.output)
        )
        return set(map(_receipt, named))

    def before_deleting(self, guard: Callable[[str, str], None]) -> None:
        """Snakemake deletes outputs before a job and after a failure. `guard` gets each, and its job's receipt."""
        remove = snakemake.io.remove
        receipts = cache(lambda: {str(path): _receipt(job) for job in self._workflow.dag.jobs for path in job.output})

        async def guarded(file: Any, **options: Any) -> None:
            guard(str(file), receipts().get(str(file), ""))
            await remove(file, **options)

        snakemake.io.remove = guarded


def _receipt(job: Any) -> str:
    return "" if job.is_group() else str(job.output.get("receipt", ""))


def mend_slurm_plugins(verdict: Verdict) -> None:
    """Snakemake has imported both by now."""
    plugin, job_steps = (sys.modules[f"snakemake_executor_plugin_slurm{end}"] for end in ("", "_jobstep"))
    set_gres, delete_environment = plugin.set_gres_string, plugin.delete_slurm_environment
    configuration = {name: os.environ[name] for name in _WHERE_SLURM_IS if name in os.environ}

    def any_gres(job: Any) -> str:
        """The plugin refuses a GPU type with a hyphen."""
        gres = job.resources.get("gres")
        return f" --gres={shlex.quote(gres)}" if gres else str(set_gres(job))

    def delete_all_but_configuration() -> None:
        delete_environment()
        os.environ.update(configuration)

    def popen(command: str, env: dict[str, str], **options: Any) -> Any:
        """On a node, the plugin hides SLURM_CONF from the srun that needs it."""
        return subprocess.Popen(command, env=env | configuration, **options)

    vars(plugin).update(set_gres_string=any_gres, delete_slurm_environment=delete_all_but_configuration)
    vars(job_steps).update(subprocess=SimpleNamespace(PIPE=subprocess.PIPE, Popen=popen))
    plugin.Executor.check_active_jobs = partialmethod(_check_active_jobs, verdict=verdict, watcher_of=cache(Watcher))


async def _check_active_jobs(
    executor: Any, active: list[Any], verdict: Verdict, watcher_of: Callable[[str, bool], Watcher]
) -> AsyncIterator[Any]:
    """The plugin's own waits for ever on a job that was pre-empted, cancelled, held or forgotten."""
    settings, ids = executor.workflow.executor_settings, [each.external_jobid for each in active]
    endings = {}
    # The first call, with no jobs, may come before the executor is set up. An error then would go unseen, and hang it.
    if ids:
        watcher = watcher_of(executor.run_uuid, settings.status_command != "squeue")
        endings = watcher.endings(ids, executor._submitted_job_clusters)
    for submitted in active:
        if ending := endings.get(submitted.external_jobid):
            _report(executor, submitted, ending, verdict)
        else:
            yield submitted
    first_pause = settings.init_seconds_before_status_checks
    longer = max(first_pause, min(_LONGEST_PAUSE_S, 1.2 * executor.next_seconds_between_status_checks))
    executor.next_seconds_between_status_checks = first_pause if endings or not active else longer


def _report(executor: Any, submitted: Any, ending: Ending, verdict: Verdict) -> None:
    job, log = submitted.job, Path(submitted.aux["slurm_logfile"])
    if ending.state == COMPLETED or (ending.state == VANISHED and all(map(os.path.exists, job.output))):
        executor.report_job_success(submitted)
        if not executor.workflow.executor_settings.keep_successful_logs:
            log.unlink(missing_ok=True)
        return
    message = f"Slurm's job {submitted.external_jobid} ended as {ending.state}: {ending.why}."
    following = "give up" if ending.state == NEVER_STARTS else verdict(_receipt(job), ending)
    # The scheduler tries again, with the attempt raised by one, while that is within the job's retries.
    if following == "give up":
        job._attempt = job.restart_times + 1
    elif following == "continue":
        job._attempt -= 1
        message += " Its training goes on from its checkpoint."
    if job.is_group():  # Snakemake drops a group's message
        print(message, file=sys.stderr, flush=True)
    executor.report_job_error(submitted, msg=message, aux_logs=[str(log)])
