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
from prostaflow.report.summary_table import HEADINGS, cases_table, summary_table
from prostaflow.report.tables import caveats
from prostaflow.scoring.columns import IDENTITY, METRICS
from prostaflow.scoring.summary import GROUP, summarise
from prostaflow.study.paths import TABLES

if TYPE_CHECKING:
    from prostaflow.study.study import Study


@dataclass(frozen=True)
class Inputs:
    scores: list[str]
    splits: str


@dataclass(frozen=True)
class Settings:
    task: str
    synthetic: bool
    caveats: list[str] = field(default_factory=list, metadata=ONLY_IF_SET)


def run(inputs: Inputs, settings: Settings, out: Path) -> None:
    cases = [row for path in inputs.scores for row in read_csv(path, METRICS)]
    summary = summarise(cases)
    write_csv(out / "cases.csv", cases, decimals=4, columns=IDENTITY)
    write_csv(out / "summary.csv", summary, decimals=4, columns=GROUP)
    notes = (
        caveats(task_named(settings.task), settings.synthetic)
        + settings.caveats
        + left_out_notes(read_csv(inputs.splits))
    )
    table = summary_table(summary, HEADINGS, notes)
    (out / "summary.md").write_text(table.markdown(), encoding="utf-8")
    (out / "summary.tex").write_text(table.latex(), encoding="utf-8")
    (out / "cases.tex").write_text(cases_table(cases, notes).latex(), encoding="utf-8")


STEP = Step("aggregate", run)


def arguments(study: "Study") -> tuple[Inputs, Settings]:
    scores = [study.paths.scores(run) for run in study.runs if study.split_of(run).test]
    return Inputs(scores, study.paths.splits), Settings(study.task.name, study.is_synthetic, study.caveats)


def job(study: "Study", needs: list[str]) -> Job:
    unit = STEP.unit(*arguments(study), {name: study.paths.table(name) for name in TABLES})
    return Job("aggregate", needs, [unit], is_final=True, declared=study.digest())
