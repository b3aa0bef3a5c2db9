"""What the Snakefile opens. A job on a cluster node opens it again, and only reads the plan."""

import os
import sys
from typing import Any, TextIO

from prostaflow.allocator import collect_garbage_seldom
from prostaflow.engine.plan import Plan
from prostaflow.engine.snakemake_internals import Snakemake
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
        super().__init__(snakemake, self._planner.plan if snakemake.is_scheduler else Plan.read_published())
        self.paths = ResultPaths(self.plan.study)
        if snakemake.is_scheduler and not any(job.is_stale for job in self.plan.jobs):
            self.show_summary(sys.stderr)

    def start(self) -> None:
        super().start()
        self._planner.save_kept_trainings(self.forced_jobs())

    def show_summary(self, file: TextIO | None = None) -> None:
        paths = self.paths
        if os.path.exists(paths.receipt("aggregate")) and os.path.exists(paths.table("summary.md")):
            with open(paths.table("summary.md"), encoding="utf-8") as summary:
                print(f"\n{summary.read()}\nAll results are in {paths.root}", file=file)
            if os.path.exists(paths.receipt("report")):
                print(f"Start with {paths.report}", file=file)
