"""Writing report.html, and its figures, statistics and methods as files too."""

import json
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from math import nan
from pathlib import Path

import jinja2
from matplotlib.figure import Figure

from prostaflow.engine.code import FIRST_RELEASE
from prostaflow.engine.files import digest_file
from prostaflow.imaging.formats.nifti import read_nifti
from prostaflow.report import case_tables, evidence_tables, figures, trend_figures
from prostaflow.report.answer import Answer, answers
from prostaflow.report.csv_files import read_csv, write_csv
from prostaflow.report.design import Inputs, Settings
from prostaflow.report.drawing import write_figure
from prostaflow.report.gallery import Example, figure_for_page, ranked_cases, strips, typical_examples, worst_examples
from prostaflow.report.methods import methods
from prostaflow.report.roles import left_out_notes
from prostaflow.report.summary_table import headings
from prostaflow.report.tables import Bold, Table, caveats
from prostaflow.report.trends import data_curve_points, sweep_points
from prostaflow.scoring.agreement import AGREEMENT
from prostaflow.scoring.columns import METRICS, STATISTICS, VOLUMES, Row, case_key
from prostaflow.scoring.evidence import OVERALL, weigh
from prostaflow.scoring.summary import grouped

_PUBLISHED = ("published_mean", "published_sd", "study_mean", "study_sd")
# Of all models' worst cases, so that a large study's page stays small enough to send.
_WORST_IN_ALL = 36


def write_report(inputs: Inputs, settings: Settings, out: Path) -> None:
    study, cases = settings.study, read_csv(inputs.cases, (*METRICS, *VOLUMES))
    summary, splits = read_csv(inputs.summary, STATISTICS), read_csv(inputs.splits)
    groups = read_csv(inputs.subgroups, (*STATISTICS, "dsc_pct_low", "dsc_pct_high")) if inputs.subgroups else []
    evidence = weigh(cases, trained=[method.name for method in study.methods if method.trains])
    for name in study.tables:
        write_csv(out / f"{name}.csv", vars(evidence)[name], columns=("setup", "cohort", "region", "model"))
    trainings = [json.loads(Path(path).read_bytes()) for path in inputs.environment]
    paragraph, references = methods(study, _scans(inputs), splits, trainings)
    listed = "".join(f"\n[{number}] {reference}" for number, reference in enumerate(references, 1))
    (out / "methods.txt").write_text(f"{paragraph}\n{listed}\n", encoding="utf-8")
    history, means = (
        list(_history(inputs, settings)),
        [row for row in evidence.pooled_dsc() if row["region"] != OVERALL],
    )
    drawn: dict[Callable[..., Figure], list[Row]] = {
        **dict.fromkeys((figures.distributions, figures.volumes, figures.agreement), cases),
        **dict.fromkeys((figures.learning_curves, figures.validation_curves), history),
        figures.heat_map: summary,
        trend_figures.subgroups: groups,
        trend_figures.sweeps: list(sweep_points(study, means)),
        trend_figures.data_curves: list(data_curve_points(study, means, splits)),
    }
    for draw, rows in drawn.items():
        if draw.__name__ in study.figures:
            write_figure(draw, rows, "Synthetic data" if study.is_synthetic else "", out / draw.__name__)
    found, named = answers(evidence, study.methods), headings(cases)
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    environment.tests["bold"] = lambda cell: isinstance(cell, Bold)
    page = environment.from_string(settings.template).render(
        study=study,
        caveats=caveats(study.task, study.is_synthetic) + study.caveats + left_out_notes(splits),
        answers=found,
        results=evidence_tables.results(summary, evidence, named),
        comparisons=evidence_tables.comparisons(evidence),
        setup_comparisons=evidence_tables.setup_comparisons(evidence),
        ranks=evidence_tables.ranks(evidence),
        agreement=evidence_tables.agreement(read_csv(inputs.agreement, AGREEMENT)),
        subgroups=evidence_tables.subgroups(groups, named),
        each_case=case_tables.each_case(cases, named),
        figures={path.stem: figure_for_page(path) for path in out.glob("*.png")},
        trainings=settings.trainings,
        galleries=list(_galleries(inputs, cases, found)),
        failures=case_tables.failures(cases),
        left_out=case_tables.left_out(cases, splits, read_csv(inputs.problems)),
        published=inputs.comparison and evidence_tables.published(read_csv(inputs.comparison, _PUBLISHED)),
        methods=paragraph,
        references=references,
        environments=_environments(settings, trainings),
        digests={name: digest_file(vars(inputs)[name]) for name in ("cases", "summary", "splits")},
    )
    (out / "report.html").write_text(page, encoding="utf-8")


def _scans(inputs: Inputs) -> list[Row]:
    patient_of = json.loads(Path(inputs.patients).read_bytes())
    return [row | {"patient": patient_of[case_key(row)]} for row in read_csv(inputs.scans)]


def _history(inputs: Inputs, settings: Settings) -> Iterator[Row]:
    for run, path in zip(settings.trainings, inputs.history, strict=True):
        about = vars(run) | {"run": f"{run.fold}/{run.repeat}", "validation_dsc_pct": nan}
        yield from (about | row for row in read_csv(path, ("step", "loss", "validation_dsc_pct")))


def _galleries(inputs: Inputs, cases: Sequence[Row], found: Sequence[Answer]) -> Iterator[Row]:
    """For each setup: its top model's best, median and worst case, and each model's worst ones."""
    runs = grouped(cases, "setup", "model")
    for answer in found:
        ranked = {model: ranked_cases(rows) for (setup, model), rows in runs.items() if setup == answer.setup}
        count = max(1, _WORST_IN_ALL // len(runs))
        worst = {model: _pictures(inputs, worst_examples(own, count)) for model, own in ranked.items()}
        yield {"answer": answer, "typical": _pictures(inputs, typical_examples(ranked[answer.model])), "worst": worst}


def _pictures(inputs: Inputs, examples: Sequence[Example]) -> list[Row]:
    pictures = []
    for example in examples:
        key = case_key(example.case)
        image = read_nifti(Path(inputs.image[key])) if key in inputs.image else None
        prediction = inputs.prediction[f"{example.case['model']}/{example.case['setup']}/{key}"]
        pictures.append(vars(example) | strips(read_nifti(Path(inputs.mask[key])), read_nifti(Path(prediction)), image))
    return pictures


def _environments(settings: Settings, trainings: Sequence[Row]) -> Table:
    counts: Counter[tuple[str, ...]] = Counter()
    for run, used in zip(settings.trainings, trainings, strict=True):
        versions = ", ".join(map(" ".join, used["versions"].items()))
        counts[run.model, used.get("code", FIRST_RELEASE), used["device"], used["precision"], versions] += 1
    rows = [[model, str(count), *used] for (model, *used), count in counts.items()]
    return Table(["Model", "Trainings", "Trained by code", "Device", "Precision", "Versions"], rows, "lrllll")
