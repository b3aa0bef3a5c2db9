"""Running chosen steps again, in a scratch folder with an empty store, and comparing."""

import os
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import replace
from fnmatch import fnmatchcase
from math import isnan
from pathlib import Path
from tempfile import TemporaryDirectory

from prostaflow.audit.checks import Audit, Finding
from prostaflow.engine.chain import Chain, describe_hardware
from prostaflow.engine.code import code_differences
from prostaflow.engine.receipts import Receipt
from prostaflow.engine.records import Record, Records
from prostaflow.engine.tickets import Job, Ticket, Unit
from prostaflow.errors import UserError
from prostaflow.learning.nnunet.settings import LIBRARY as NNUNETS
from prostaflow.pipeline.jobs import plan_jobs
from prostaflow.report.csv_files import read_csv
from prostaflow.scoring.columns import HEADLINE_METRICS
from prostaflow.study.paths import ResultPaths
from prostaflow.study.runs import RunId


def choose_jobs(audit: Audit, pattern: str) -> set[str]:
    """A pattern may name a rule (train), a run (MODEL/SETUP/foldK), a model, or both (train/MODEL/*)."""
    globs, chosen = (pattern.rstrip("/"), f"{pattern.rstrip('/')}/*"), set()
    for job in plan_jobs(audit.study):
        run = RunId.of_job(job.name)
        spellings = (job.name, job.name.partition("/")[2], run.whole.name if run else job.name)
        if any(fnmatchcase(text, glob) for text in spellings for glob in globs):
            chosen.add(job.name)
    if not chosen:
        example = next(iter(audit.study.runs)).name
        raise UserError(f"--recompute: no step matches {pattern!r}. Try `score`, `{example}` or `'*'`.")
    return chosen


def recompute(audit: Audit, chosen: set[str]) -> Iterator[Finding]:
    """Where bytes differ, the steps up to the scores run too, to show how much it matters."""
    with TemporaryDirectory(prefix="prostaflow-audit-") as scratch:
        rerun = _Rerun(audit, scratch)
        for job in plan_jobs(audit.study):
            follows = not job.is_final and rerun.reads_something_new(job)
            if job.name in chosen or follows:
                yield rerun.compare(job)


class _Rerun:
    def __init__(self, audit: Audit, scratch: str) -> None:
        self._audit, self._scratch = audit, scratch
        self._paths = ResultPaths(audit.study.settings.name, results=os.path.join(scratch, "results"))
        self._new: set[str] = set()
        """Results that came out different, or that the study does not have."""

    def reads_something_new(self, job: Job) -> bool:
        return any(path in self._new for unit in job.units for path in unit.inputs.values())

    def compare(self, job: Job) -> Finding:
        stored = self._audit.chain.receipts.get(job.name)
        then = [record for link, record in self._audit.records.items() if link.receipt is stored]
        follows = self.reads_something_new(job)
        receipt, now = self._run(job, threads=max((record.facts["threads"] for record in then), default=1))
        outputs = {os.path.relpath(path, self._scratch): digest for path, digest in receipt.outputs.items()}
        differing = [path for path, digest in outputs.items() if not stored or stored.outputs.get(path) != digest]
        self._new.update(differing)
        if not differing:
            return Finding(f"{job.name}: identical", is_fault=False)
        before, here = (
            "; ".join(sorted({describe_hardware(each.facts) for each in records})) for records in (then, now)
        )
        is_same_code = bool(then) and not any(code_differences(record.request) for record in then)
        text = f"{job.name}: {len(differing)} of {len(outputs)} files differ"
        if job.name.startswith("score/"):
            text += f", {_score_differences(Path(differing[0]), Path(self._scratch, differing[0]))}"
        if not follows:
            code = "the same" if is_same_code else "other"
            text += f". Made on {before}; recomputed on {here}, with {code} code and versions"
        # Equal bytes are promised only for equal inputs, code and hardware, and never by nnU-Net.
        return Finding(text, is_fault=is_same_code and before == here and not follows and job.environment != NNUNETS)

    def _run(self, job: Job, threads: int) -> tuple[Receipt, list[Record]]:
        units = [
            replace(
                unit,
                inputs={role: self._moved(path) if path in self._new else path for role, path in unit.inputs.items()},
                outputs={name: self._moved(path) for name, path in unit.outputs.items()},
            )
            for unit in map(Unit.without_excluded, job.units)
        ]
        store, ticket = self._moved("store"), Path(self._moved("ticket.json"))
        Ticket.issue(replace(job, units=units), self._paths, store).write(ticket)
        # Its own process, as two frameworks never share one.
        command = [sys.executable, "-P", "-m", "prostaflow.engine", "run", str(ticket), str(threads)]
        subprocess.run(command, env=os.environ | {"OMP_NUM_THREADS": str(threads)}, stdout=sys.stderr, check=False)
        if (receipt := Receipt.read(Path(self._paths.receipt(job.name)))) is None:
            raise UserError(f"{job.name} could not be recomputed, for the reason above.")
        return receipt, [record for link in Chain([receipt]).links if (record := link.record(Records(Path(store))))]

    def _moved(self, path: str) -> str:
        return os.path.join(self._scratch, path)


def _score_differences(stored: Path, recomputed: Path) -> str:
    pairs = list(zip(read_csv(stored, HEADLINE_METRICS), read_csv(recomputed, HEADLINE_METRICS), strict=True))
    largest = {
        metric: max((abs(new[metric] - old[metric]) for old, new in pairs if not isnan(old[metric])), default=0)
        for metric in HEADLINE_METRICS
        if metric in pairs[0][0]
    }
    return "by at most " + ", ".join(f"{difference:.4f} in {metric}" for metric, difference in largest.items())
