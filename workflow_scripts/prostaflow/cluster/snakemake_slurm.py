"""Changes to Snakemake's two Slurm plugins, through their private names. pyproject.toml holds them to one release."""

import os
import shlex
import subprocess
import sys
from collections.abc import AsyncIterator, Callable
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from prostaflow.cluster.endings import COMPLETED, NEVER_STARTS, VANISHED, Ending, Watcher

_LONGEST_PAUSE_S = 60
_WHERE_SLURM_IS = ("SLURM_CONF", "SLURM_CONF_SERVER")

# Given a failed job: whether to give up on it, and whether it goes on without using up a retry.
Verdict = Callable[[Any, Ending], tuple[bool, bool]]


def mend_submitting(verdict: Verdict) -> None:
    plugin = sys.modules.get("snakemake_executor_plugin_slurm")
    if plugin is None:
        return
    watchers: dict[str, Watcher] = {}
    set_gres, delete_environment = plugin.set_gres_string, plugin.delete_slurm_environment

    def any_gres(job: Any) -> str:
        """The plugin refuses a GPU type with a hyphen."""
        gres = job.resources.get("gres")
        return f" --gres={shlex.quote(gres)}" if gres else str(set_gres(job))

    def delete_all_but_configuration() -> None:
        kept = _where_slurm_is()
        delete_environment()
        os.environ.update(kept)

    async def check_active_jobs(executor: Any, active: list[Any]) -> AsyncIterator[Any]:
        """The plugin's own waits for ever on a job that was pre-empted, cancelled, held or forgotten."""
        settings = executor.workflow.executor_settings
        watcher = watchers.setdefault(
            executor.run_uuid, Watcher(executor.run_uuid, settings.status_command != "squeue")
        )
        ids = [each.external_jobid for each in active]
        endings = watcher.endings(ids, executor._submitted_job_clusters) if ids else {}
        for submitted in active:
            if ending := endings.get(submitted.external_jobid):
                _report(executor, submitted, ending, verdict)
            else:
                yield submitted
        first_pause = settings.init_seconds_before_status_checks
        longer = max(first_pause, min(_LONGEST_PAUSE_S, 1.2 * executor.next_seconds_between_status_checks))
        executor.next_seconds_between_status_checks = first_pause if endings or not active else longer

    vars(plugin).update(set_gres_string=any_gres, delete_slurm_environment=delete_all_but_configuration)
    plugin.Executor.check_active_jobs = check_active_jobs


def _report(executor: Any, submitted: Any, ending: Ending, verdict: Verdict) -> None:
    job, log = submitted.job, Path(submitted.aux["slurm_logfile"])
    if ending.state == COMPLETED or (ending.state == VANISHED and all(map(os.path.exists, job.output))):
        executor.report_job_success(submitted)
        if not executor.workflow.executor_settings.keep_successful_logs:
            log.unlink(missing_ok=True)
        return
    message = f"Slurm's job {submitted.external_jobid} ended as {ending.state}: {ending.why}."
    is_hopeless, continues = verdict(job, ending)
    # The scheduler tries again, with the attempt raised by one, while that is within the job's retries.
    if is_hopeless or ending.state == NEVER_STARTS:
        job._attempt = job.restart_times + 1
    elif continues:
        job._attempt -= 1
        message += " Its training goes on from its checkpoint."
    executor.report_job_error(submitted, msg=message, aux_logs=[str(log)])


def mend_job_steps() -> None:
    """On a node, the plugin hides SLURM_CONF from the srun that needs it."""
    if plugin := sys.modules.get("snakemake_executor_plugin_slurm_jobstep"):
        vars(plugin)["subprocess"] = SimpleNamespace(PIPE=subprocess.PIPE, Popen=partial(_popen, _where_slurm_is()))


def _popen(kept: dict[str, str], command: str, env: dict[str, str], **options: Any) -> Any:
    return subprocess.Popen(command, env=env | kept, **options)


def _where_slurm_is() -> dict[str, str]:
    return {name: os.environ[name] for name in _WHERE_SLURM_IS if name in os.environ}
