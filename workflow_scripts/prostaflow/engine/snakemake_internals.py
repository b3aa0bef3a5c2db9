"""The one module that uses private names of Snakemake and its Slurm plugins. pyproject.toml holds each to a release."""

import logging
import os
import shlex
import subprocess
import sys
from collections.abc import AsyncIterator, Callable
from functools import cache, partialmethod
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Protocol

import snakemake.cli
import snakemake.io
import snakemake.logging

from prostaflow.engine.cluster.endings import COMPLETED, NEVER_STARTS, VANISHED, Ending, Next, Watcher

_LONGEST_PAUSE_S = 60
_WHERE_SLURM_IS = ("SLURM_CONF", "SLURM_CONF_SERVER")
_NOTHING_TO_DO = "Nothing to be done"
# How Snakemake's messages start: the remarks that the console lets through, and the errors that it words itself.
_WORTH_SAYING = (_NOTHING_TO_DO, "Will exit after", "Terminating processes", "Creating conda environment")
_OF_A_FAILED_JOB = (
    "Error in rule",
    "Error in group",
    "Exiting because a job execution failed",
    "RuleException:\nCalledProcessError",
    "WorkflowError:\nAt least one job did not complete",
)

# What follows a failed job, which is given by the path of its receipt if it has one.
Verdict = Callable[[str, Ending], Next]


class Listener(Protocol):
    """Hears of each job by the path of its log, on several threads."""

    def started(self, log: str) -> None: ...

    def submitted(self, log: str, slurm_id: str) -> None: ...

    def finished(self, log: str) -> None: ...

    def stopped(self, log: str) -> None: ...

    def failed(self, log: str, slurms_reason: str, will_retry: bool) -> None: ...


def run_for_console() -> None:
    """Snakemake's command, without the two lines that it prints before it reads the Snakefile."""

    def print_but_profile(*words: object, **options: Any) -> None:
        if not any("for setting default command line arguments" in str(word) for word in words):
            print(*words, **options)

    vars(snakemake.cli).update(print=print_but_profile)
    snakemake.logging.logger.addFilter(lambda record: not str(record.msg).startswith("Assuming unrestricted"))
    Snakemake.is_for_console = True
    snakemake.cli.main()


class Snakemake:
    """The `workflow` object of a Snakefile."""

    is_for_console = False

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

    @property
    def local_cores(self) -> int | None:
        """None if jobs go to a cluster, or would but for a dry run, which keeps only the profile's resources."""
        is_for_slurm = self.is_dry_run and any(name.startswith("slurm_") for name in self.default_resources())
        return None if self.is_submitting() or is_for_slurm else int(self._workflow.resource_settings.cores or 1)

    def threads_of_jobs_to_run(self) -> dict[str, int]:
        """By the path of each one's log. Known only once the Snakefile has been read."""
        return {log: job.threads for job in self._workflow.dag.needrun_jobs() for log in _logs(job)}

    def when_jobs_are_listed(self, call: Callable[[], object]) -> None:
        """A dry run has no `onstart`."""
        self._on_message("Job stats", cache(call))

    def when_nothing_is_to_do(self, call: Callable[[], None]) -> None:
        self._on_message(_NOTHING_TO_DO, call)

    def _on_message(self, start: str, call: Callable[[], object]) -> None:
        class Hook(logging.Handler):
            def emit(self, record: logging.LogRecord) -> None:
                if str(record.msg).startswith(start):
                    call()

        snakemake.logging.logger.addHandler(Hook())

    def quieten(self) -> None:
        """Once it runs jobs, show only its warnings and unusual errors. Its log file still gets everything."""
        (handler,) = (each for each in snakemake.logging.logger.handlers if each.name == "DefaultStreamHandler")
        is_running, last_said = False, ""

        def passes(record: logging.LogRecord) -> bool:
            nonlocal is_running, last_said
            if getattr(record, "event", None) == "workflow_started":
                is_running = not self.is_dry_run
                return False
            if not is_running:  # so --dag, --summary, --unlock and the like speak for themselves
                return True
            text = str(record.msg)
            is_trouble = record.levelno > logging.INFO and not text.startswith(_OF_A_FAILED_JOB)
            if (is_trouble or text.startswith(_WORTH_SAYING)) and text != last_said:
                last_said = text
                print(text, file=sys.stderr, flush=True)  # as it is now: a live display stands in for it
            return False

        handler.addFilter(passes)
        vars(sys.modules["snakemake.shell"]).update(STDOUT=subprocess.DEVNULL)  # each job has its log

    def tell(self, listener: Listener) -> None:
        """From `onstart` on. Snakemake's log would not do: --quiet thins it, and it omits what befalls a group."""
        scheduler, dag = self._workflow.scheduler, self._workflow.dag
        executor, reasons = scheduler._executor, {}
        run, finish, handle_error = scheduler.run, dag.finish, scheduler._handle_error
        report_submission, report_error = executor.report_job_submission, executor.report_job_error

        def on_run(jobs: list[Any], **options: Any) -> None:
            for log in (log for job in jobs for log in _logs(job)):
                listener.started(log)
            run(jobs, **options)

        def on_submission(submitted: Any) -> None:
            if submitted.external_jobid:
                for log in _logs(submitted.job):
                    listener.submitted(log, submitted.external_jobid)
            report_submission(submitted)

        async def on_finish(job: Any, **options: Any) -> Any:
            for log in _logs(job):
                listener.finished(log)
            return await finish(job, **options)

        def on_report(submitted: Any, msg: str | None = None, **options: Any) -> None:
            reasons[submitted.job] = msg or ""
            report_error(submitted, msg=msg, **options)

        def on_error(job: Any, **options: Any) -> None:
            handle_error(job, **options)
            reason = reasons.pop(job, "")
            for log in _logs(job):
                if scheduler._user_kill:
                    listener.stopped(log)
                else:
                    listener.failed(log, reason, will_retry=job not in scheduler.failed)

        vars(scheduler).update(run=on_run, _handle_error=on_error)
        vars(executor).update(report_job_submission=on_submission, report_job_error=on_report)
        dag.finish = on_finish


def _logs(job: Any) -> list[str]:
    """A group has several, and the rule `all` none."""
    return list(map(str, job.log))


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
    if job.is_group() and not Snakemake.is_for_console:  # Snakemake drops a group's message
        print(message, file=sys.stderr, flush=True)
    executor.report_job_error(submitted, msg=message, aux_logs=[str(log)])
