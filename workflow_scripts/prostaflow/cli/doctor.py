"""`doctor`: run each backend's trials through Snakemake, as a study's jobs would run, and say what they found."""

import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from prostaflow.cli.installation import WORKFLOW
from prostaflow.cli.workflow import snakemake_command
from prostaflow.doctor.trials import Finding
from prostaflow.doctor.workloads import Workload, study_workloads, usual_workloads
from prostaflow.engine.files import read_json, write_json
from prostaflow.engine.typed import from_json, to_json
from prostaflow.errors import UserError
from prostaflow.learning.costs import step_name
from prostaflow.pipeline.loading import load_study
from prostaflow.report.tables import Table
from prostaflow.study.paths import NO_STUDY, ResultPaths

_LOG_LINES = 25


def examine(study_file: Path | None, arguments: list[str]) -> None:
    study = load_study(study_file) if study_file else None
    workloads = study_workloads(study) if study else usual_workloads()
    if not workloads:
        print("The study trains no network that could use a GPU.")
        return
    paths = study.paths if study else ResultPaths(NO_STUDY)
    findings = _run_trials(paths, workloads, arguments)
    print(_table(workloads, findings, has_study=bool(study)).markdown(), end="")
    problems = [f"{backend}: {finding.problem}" for backend, finding in findings.items() if finding.problem]
    if problems:
        raise UserError("\n".join(problems))
    print("Nothing is wrong.")


def _run_trials(paths: ResultPaths, workloads: Sequence[Workload], arguments: list[str]) -> dict[str, Finding]:
    backends = list(dict.fromkeys(each.model.network.backend for each in workloads))
    for backend in backends:
        own = {step_name(each.model): each for each in workloads if each.model.network.backend == backend}
        write_json(Path(paths.doctors_order(backend)), {each.label: to_json(each.model) for each in own.values()})
        for outdated in (paths.doctors_finding(backend), paths.log(f"doctor/{backend}")):
            Path(outdated).unlink(missing_ok=True)
    print(f"Training for a few steps with {' and '.join(backends)}, in one job each.", file=sys.stderr, flush=True)
    ours = ["--keep-going", "--rerun-incomplete", "--snakefile", str(WORKFLOW / "rules/doctor.smk")]
    command = snakemake_command(
        ours, [*map(paths.doctors_finding, backends), *arguments, "--retries", "0", "--nolock"], verbose=True
    )
    log = Path(paths.log("doctor/snakemake"))
    log.parent.mkdir(parents=True, exist_ok=True)
    with log.open("w") as output:
        subprocess.run(
            command, stdout=output, stderr=output, env=os.environ | {"PROSTAFLOW_STUDY": paths.study}, check=False
        )
    return {backend: _finding(paths, backend, log) for backend in backends}


def _finding(paths: ResultPaths, backend: str, snakemakes_log: Path) -> Finding:
    if (stored := read_json(Path(paths.doctors_finding(backend)))) is None:
        own_log = Path(paths.log(f"doctor/{backend}"))
        log = own_log if own_log.exists() and own_log.stat().st_size else snakemakes_log
        end = "\n".join(f"  {line[:300]}" for line in log.read_text(errors="replace").splitlines()[-_LOG_LINES:])
        return Finding(f"its job did not finish. {log} ends with:\n{end}")
    finding = from_json(Finding, stored)
    if finding.is_on_cluster and finding.seconds:
        measured = Path(paths.measured(has_gpu=finding.device != "cpu"))
        write_json(measured, (read_json(measured) or {}) | finding.seconds)
    return finding


def _table(workloads: Sequence[Workload], findings: Mapping[str, Finding], has_study: bool) -> Table:
    rows, hours = [], {"GPU": 0.0, "CPU": 0.0}
    for workload in workloads:
        backend = workload.model.network.backend
        finding = findings[backend]
        row = [workload.label, backend, finding.host, "", "", str(workload.trainings), ""]
        if seconds := finding.seconds.get(step_name(workload.model)):
            its_hours = workload.steps * seconds / 3600
            hours["CPU" if finding.device == "cpu" else "GPU"] += its_hours
            row[3:5] = f"{finding.device}, {finding.precision}", f"{1 / seconds:.3g}"
            row[6] = _shown(its_hours)
        rows.append(row)
    header = ["Model", "Backend", "Host", "Device", "Steps a second", "Trainings", "Hours"]
    if not has_study:
        return Table(header[:5], [row[:5] for row in rows], "llllr")
    totals = " and ".join(f"{_shown(total)} {kind} hours" for kind, total in hours.items() if total)
    notes = [f"The steps of these trainings take about {totals}, whatever the store has already."] if totals else []
    return Table(header, rows, "llllrrr", notes)


def _shown(hours: float) -> str:
    return f"{hours:,.0f}" if hours >= 10 else f"{hours:.1f}" if hours >= 1 else f"{hours:.2g}"
