"""What the Snakefile opens. A job on a cluster node opens it again, and only reads the plan."""

import atexit
from typing import Any

from prostaflow.allocator import collect_garbage_seldom
from prostaflow.console.forecast import Forecast
from prostaflow.console.monitor import Display, Monitor
from prostaflow.console.results import show_results
from prostaflow.engine.cluster.gpus import local_slots
from prostaflow.engine.plan import Plan
from prostaflow.engine.snakemake_internals import Snakemake
from prostaflow.engine.step import Machine
from prostaflow.engine.workflow import PlannedWorkflow, exiting_on_errors
from prostaflow.study.paths import ResultPaths


class StudyWorkflow(PlannedWorkflow):
    def __init__(self, workflow: Any) -> None:
        collect_garbage_seldom()
        snakemake = Snakemake(workflow)
        if snakemake.is_scheduler:
            from prostaflow.pipeline.planning import Planner  # jobs are spared these imports

            with exiting_on_errors():
                self._planner = Planner(snakemake)
        plan = self._planner.plan if snakemake.is_scheduler else Plan.read_published()
        super().__init__(snakemake, plan, self._guess_seconds)
        self.paths = ResultPaths(self.plan.study)
        if not snakemake.is_scheduler:
            return
        if snakemake.is_dry_run:
            snakemake.when_jobs_are_listed(lambda: atexit.register(print, f"\n{self._forecast().describe()}"))
        if snakemake.is_for_console:
            snakemake.quieten()
        if not any(job.is_stale for job in self.plan.jobs):
            snakemake.when_nothing_is_to_do(lambda: show_results(self.paths))

    def start(self) -> None:
        super().start()
        self._planner.save_kept_trainings(self.forced_jobs())
        self._monitor = Monitor(self.paths, self.snakemake.threads_of_jobs_to_run(), self._display())
        self.snakemake.tell(self._monitor)

    def end(self, has_succeeded: bool) -> None:
        self._monitor.stop(has_succeeded)
        if has_succeeded:
            show_results(self.paths)
        if not self.snakemake.is_for_console:
            self.plan.repeat_messages()

    def _display(self) -> Display | None:
        if not self.snakemake.is_for_console:
            return None
        from prostaflow.console.display import RunDisplay  # it imports rich

        return RunDisplay(self.paths, self._forecast())

    def _guess_seconds(self, job: str, machine: Machine) -> float:
        return self._planner.estimates.seconds(job, machine)

    def _forecast(self) -> Forecast:
        cores, estimates = self.snakemake.local_cores, self._planner.estimates
        by_log = self.snakemake.threads_of_jobs_to_run()
        threads = {job: by_log[log] for job in self.plan.by_name if (log := self.paths.log(job)) in by_log}
        machine = self._resources.machine(has_gpu=bool(local_slots()) if cores else self.site.has_gpus)
        stored = estimates.stored_trainings(threads.keys(), self.forced_jobs())
        seconds = {job: estimates.seconds(job, machine, count, job in stored) for job, count in threads.items()}
        return Forecast(self.plan.study, seconds, threads, stored, cores, machine.has_gpu, len(local_slots()))
