"""Writing report.html, and its figures, statistics and methods as files too."""

import json
from collections import Counter
from pathlib import Path

import jinja2

from prostaflow.engine.code import FIRST_RELEASE
from prostaflow.engine.files import digest_file
from prostaflow.imaging.formats.nifti import read_nifti
from prostaflow.report import evidence_tables, figures
from prostaflow.report.answer import Answer, answers
from prostaflow.report.csv_files import read_csv, write_csv
from prostaflow.report.design import Inputs, Settings
from prostaflow.report.gallery import choose_examples, figure_for_page, strips
from prostaflow.report.methods import methods
from prostaflow.report.roles import left_out_notes
from prostaflow.report.tables import Bold, Table, caveats
from prostaflow.scoring.columns import METRICS, STATISTICS, Row, case_key
from prostaflow.scoring.evidence import weigh

_PUBLISHED = ("published_mean", "published_sd", "study_mean", "study_sd")


def write_report(inputs: Inputs, settings: Settings, out: Path) -> None:
    study = settings.study
    cases = read_csv(inputs.cases, (*METRICS, "predicted_ml", "reference_ml"))
    summary, splits = read_csv(inputs.summary, STATISTICS), read_csv(inputs.splits)
    evidence = weigh(cases)
    for name, rows in vars(evidence).items():
        write_csv(out / f"{name}.csv", rows, columns=("setup", "cohort", "region", "model"))
    patient_of = json.loads(Path(inputs.patients).read_bytes())
    scans = [row | {"patient": patient_of[case_key(row)]} for row in read_csv(inputs.scans)]
    paragraph, references = methods(study, scans, splits)
    listed = "".join(f"\n[{number}] {reference}" for number, reference in enumerate(references, 1))
    (out / "methods.txt").write_text(f"{paragraph}\n{listed}\n", encoding="utf-8")
    history = [
        vars(run) | row
        for run, path in zip(settings.trainings, inputs.history, strict=True)
        for row in read_csv(path, ("step", "loss"))
    ]
    drawn = {figures.heat_map: summary, figures.distributions: cases, figures.volumes: cases}
    for draw, rows in (drawn | {figures.learning_curves: history}).items():
        figures.write_figure(draw, rows, "Synthetic data" if study.is_synthetic else "", out / draw.__name__)
    found = answers(evidence)
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    environment.tests["bold"] = lambda cell: isinstance(cell, Bold)
    page = environment.from_string(settings.template).render(
        study=study,
        caveats=caveats(study.task, study.is_synthetic) + left_out_notes(splits),
        answers=found,
        results=evidence_tables.results(summary, evidence),
        comparisons=evidence_tables.comparisons(evidence),
        ranks=evidence_tables.ranks(evidence),
        figures={path.stem: figure_for_page(path) for path in out.glob("*.png")},
        trainings=settings.trainings,
        galleries=[(answer, examples) for answer in found if (examples := _examples(inputs, cases, answer))],
        failures=evidence_tables.failures(cases),
        left_out=evidence_tables.left_out(cases, splits, read_csv(inputs.problems)),
        published=inputs.comparison and evidence_tables.published(read_csv(inputs.comparison, _PUBLISHED)),
        methods=paragraph,
        references=references,
        environments=_environments(inputs, settings),
        digests={name: digest_file(vars(inputs)[name]) for name in ("cases", "summary", "splits")},
    )
    (out / "report.html").write_text(page, encoding="utf-8")


def _examples(inputs: Inputs, cases: list[Row], answer: Answer) -> list[Row]:
    examples = []
    for example in choose_examples(
        [row for row in cases if (row["model"], row["setup"]) == (answer.model, answer.setup)]
    ):
        key = case_key(example.case)
        if prediction := inputs.prediction.get(f"{answer.model}/{answer.setup}/{key}"):
            image = read_nifti(Path(inputs.image[key])) if key in inputs.image else None
            examples.append(
                vars(example) | strips(read_nifti(Path(inputs.mask[key])), read_nifti(Path(prediction)), image)
            )
    return examples


def _environments(inputs: Inputs, settings: Settings) -> Table:
    counts: Counter[tuple[str, ...]] = Counter()
    for run, path in zip(settings.trainings, inputs.environment, strict=True):
        used = json.loads(Path(path).read_bytes())
        versions = ", ".join(map(" ".join, used["versions"].items()))
        counts[run.model, used.get("code", FIRST_RELEASE), used["device"], used["precision"], versions] += 1
    rows = [[model, str(count), *used] for (model, *used), count in counts.items()]
    return Table(["Model", "Trainings", "Trained by code", "Device", "Precision", "Versions"], rows, "lrllll")
