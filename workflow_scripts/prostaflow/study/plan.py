"""The plan that the rules follow. A job on a cluster node parses the Snakefile again, and only reads it."""

import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from prostaflow.errors import CPU_WARNING
from prostaflow.store.files import digest_json, read_json, write_json
from prostaflow.study.keeping import Keeper
from prostaflow.study.paths import FINAL_JOBS, ResultPaths

PLAN_VARIABLE = "PROSTAFLOW_PLAN"
Wildcards = Mapping[str, str]


@dataclass(frozen=True)
class Plan:
    study: str
    store: str
    paper: str | None
    jobs: dict[str, dict[str, Any]]
    """Each job's ticket, needs and environment, after those of the jobs that it needs."""
    stale: list[str]

    @property
    def paths(self) -> ResultPaths:
        return ResultPaths(self.study)

    def job(self, pattern: str, wildcards: Wildcards) -> dict[str, Any]:
        """`pattern` is a job's name with wildcards, here and below."""
        name = pattern.format(**dict(wildcards.items()))
        if name not in self.jobs:
            sys.exit(f"Error: the study `{self.study}` has no {name}. Check the target's model, setup and fold.")
        return self.jobs[name] | {"name": name}

    def ticket(self, pattern: str) -> Callable[[Wildcards], str]:
        return lambda wildcards: str(self.job(pattern, wildcards)["ticket"])

    def needs(self, pattern: str) -> Callable[[Wildcards], Iterable[str]]:
        return lambda wildcards: [self.paths.receipt(name) for name in self.job(pattern, wildcards)["needs"]]

    def environment(self, pattern: str) -> Callable[[Wildcards], str]:
        return lambda wildcards: f"../envs/{self.job(pattern, wildcards)['environment']}.yaml"

    def final_receipts(self) -> list[str]:
        return [self.paths.receipt(job) for job in FINAL_JOBS if job in self.jobs]

    def start(self, forced: list[str]) -> None:
        """Note which jobs must go past the store, and withdraw old tables and the runs of dropped models or folds."""
        write_json(_forced_path(), forced)
        outdated = {*self.stale, *forced}
        for name, job in self.jobs.items():
            if outdated.intersection(job["needs"]):
                outdated.add(name)
        kept = self.jobs.keys() - outdated.intersection(FINAL_JOBS)
        Keeper(self.paths, self.store).withdraw_all_but(kept)

    def show_errors(self) -> None:
        """Repeat why jobs failed: Snakemake's output has buried it, or a cluster node printed it."""
        for job, printed in self._last_attempts():
            if error := printed.partition("\nError: ")[2]:
                print(f"\n{job} failed: {error}", file=sys.stderr)

    def _last_attempts(self) -> Iterator[tuple[str, str]]:
        """What each job of this run printed."""
        started = _forced_path().stat().st_mtime
        for job in self.jobs:
            log = Path(self.paths.log(job))
            if log.exists() and log.stat().st_mtime >= started:
                yield job, log.read_text(errors="replace").rpartition(f"{job}: started")[2]

    def show_warnings(self) -> None:
        """Again at the end, for the same reason."""
        lines = (line for _, printed in self._last_attempts() for line in printed.splitlines())
        for warning in dict.fromkeys(line for line in lines if line.startswith(CPU_WARNING)):
            print(warning, file=sys.stderr)
        started = _forced_path().stat().st_mtime
        for folder in sorted(Path(self.paths.set_aside).glob("*")):
            if folder.stat().st_mtime >= started:
                print(f"Files that stood in the way of results were set aside in {folder}", file=sys.stderr)

    def show_summary(self, to_stderr: bool = False) -> None:
        summary = Path(self.paths.table("summary.md"))
        if Path(self.paths.receipt("aggregate")).exists() and summary.exists():
            text = summary.read_text(encoding="utf-8")
            text += f"\nAll results are in {self.paths.root}\n"
            text += f"Start with {self.paths.report}\n" * Path(self.paths.receipt("report")).exists()
            print(f"\n{text}", file=sys.stderr if to_stderr else sys.stdout)


def publish(plan: Plan) -> None:
    """Jobs follow this plan even if the study file is edited while they wait."""
    path = plan.paths.plan(digest_json(asdict(plan)))
    write_json(Path(path), asdict(plan))
    os.environ[PLAN_VARIABLE] = path


def read_published() -> Plan:
    return Plan(**json.loads(Path(os.environ[PLAN_VARIABLE]).read_bytes()))


def is_forced(job: str) -> bool:
    return PLAN_VARIABLE in os.environ and job in (read_json(_forced_path()) or [])


def _forced_path() -> Path:
    return Path(os.environ[PLAN_VARIABLE]).with_suffix(".forced.json")
