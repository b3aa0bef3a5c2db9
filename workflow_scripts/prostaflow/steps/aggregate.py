"""Every run's scores to the study's tables."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from prostaflow.engine.step import Step
from prostaflow.engine.tickets import Job
from prostaflow.engine.typed import ONLY_IF_SET
from prostaflow.imaging.tasks import task_named
from prostaflow.report.csv_files import read_csv, write_csv
from prostaflow.report.roles import left_out_notes
from prostaflow.report.summary_table import cases_table, headings, summary_table
from prostaflow.report.tables import caveats
from prostaflow.scoring.columns import GLAND_VOLUME, IDENTITY, METRICS, VOLUMES, Row, case_key
from prostaflow.scoring.summary import GROUP, summarise
from prostaflow.study.paths import SUBGROUPS, TABLES
from prostaflow.study.spelling import natural_order

if TYPE_CHECKING:
    from prostaflow.study.study import Study


@dataclass(frozen=True)
class Inputs:
    scores: list[str]
    splits: str
    scans: str | None = None
    """The check's table, where the study has subgroups."""


@dataclass(frozen=True)
class Subgroup:
    column: str
    cases: list[str]
    values: list[str]


@dataclass(frozen=True)
class Settings:
    task: str
    synthetic: bool
    caveats: list[str] = field(default_factory=list, metadata=ONLY_IF_SET)
    subgroups: list[Subgroup] = field(default_factory=list, metadata=ONLY_IF_SET)


def run(inputs: Inputs, settings: Settings, out: Path) -> None:
    from prostaflow.scoring.agreement import agreement

    cases = [row for path in inputs.scores for row in read_csv(path, (*METRICS, *VOLUMES))]
    summary = summarise(cases)
    write_csv(out / "cases.csv", cases, decimals=4, columns=IDENTITY)
    write_csv(out / "summary.csv", summary, decimals=4, columns=GROUP)
    write_csv(out / "agreement.csv", agreement(cases), decimals=4, columns=GROUP)
    if inputs.scans:
        _write_subgroups(cases, read_csv(inputs.scans), settings, out / SUBGROUPS)
    notes = caveats(task_named(settings.task), settings.synthetic) + settings.caveats
    notes += left_out_notes(read_csv(inputs.splits))
    shown = {metric: heading for metric, heading in headings(cases).items() if not cases or metric in cases[0]}
    table = summary_table(summary, shown, notes)
    (out / "summary.md").write_text(table.markdown(), encoding="utf-8")
    (out / "summary.tex").write_text(table.latex(), encoding="utf-8")
    (out / "cases.tex").write_text(cases_table(cases, notes).latex(), encoding="utf-8")


def _write_subgroups(cases: list[Row], scans: list[Row], settings: Settings, path: Path) -> None:
    from prostaflow.scoring.subgroups import COLUMNS, subgroups, thirds

    values = {each.column: dict(zip(each.cases, each.values, strict=True)) for each in settings.subgroups}
    tested = set(map(case_key, cases))
    volumes_ml = {case_key(row): _gland_ml(row) for row in scans if case_key(row) in tested}
    if volumes_ml and all(volumes_ml.values()):
        values[GLAND_VOLUME] = thirds(volumes_ml)
    write_csv(path, subgroups(cases, values), decimals=4, columns=COLUMNS)


def _gland_ml(scan: Row) -> float:
    """0 where a user's own regions do not make up the gland."""
    if scan["gland_ml"]:
        return float(scan["gland_ml"])
    return float(scan["pz_ml"]) + float(scan["cg_ml"]) if scan["pz_ml"] and scan["cg_ml"] else 0


STEP = Step("aggregate", run)


def arguments(study: "Study") -> tuple[Inputs, Settings]:
    paths, subgroups = study.paths, []
    for column, values in study.subgroups.items():
        in_order = sorted(values, key=lambda case: (not values[case], natural_order(values[case])))
        subgroups.append(Subgroup(column, [case.key for case in in_order], [values[case] for case in in_order]))
    scores = [paths.scores(run) for run in study.runs if study.split_of(run).test]
    inputs = Inputs(scores, paths.splits, paths.checked("cases.csv") if study.settings.subgroups else None)
    return inputs, Settings(study.task.name, study.is_synthetic, study.caveats, subgroups)


def job(study: "Study", needs: list[str]) -> Job:
    names = (*TABLES, SUBGROUPS) if study.settings.subgroups else TABLES
    unit = STEP.unit(*arguments(study), {name: study.paths.table(name) for name in names})
    return Job("aggregate", needs, [unit], is_final=True, declared=study.digest())
