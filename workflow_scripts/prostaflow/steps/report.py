"""A study's tables, histories and masks to report.html, with its figures, statistics and methods as files too."""

import json
from collections import Counter
from pathlib import Path
from typing import Any

import jinja2

from prostaflow.imaging.nifti import read_nifti
from prostaflow.report import evidence_tables, figures
from prostaflow.report.answer import Answer, answers
from prostaflow.report.csv_files import read_csv, write_csv
from prostaflow.report.gallery import choose_examples, figure_for_page, strips
from prostaflow.report.methods import methods
from prostaflow.report.tables import Bold, Table, caveats
from prostaflow.scoring.columns import METRICS, STATISTICS, case_key
from prostaflow.scoring.evidence import weigh
from prostaflow.store.files import digest_file
from prostaflow.study.roles import left_out_notes

_PUBLISHED = ("published_mean", "published_sd", "study_mean", "study_sd")


def run(inputs: dict[str, Path], settings: dict[str, Any], out: Path) -> None:
    study = settings["study"]
    cases = read_csv(inputs["cases"], (*METRICS, "predicted_ml", "reference_ml"))
    summary, splits = read_csv(inputs["summary"], STATISTICS), read_csv(inputs["splits"])
    evidence = weigh(cases)
    for name, rows in vars(evidence).items():
        write_csv(out / f"{name}.csv", rows, columns=("setup", "cohort", "region", "model"))
    patient_of = json.loads(inputs["patients"].read_bytes())
    scans = [row | {"patient": patient_of[case_key(row)]} for row in read_csv(inputs["check/cases"])]
    paragraph, references = methods(study, scans, splits)
    listed = "".join(f"\n[{number}] {reference}" for number, reference in enumerate(references, 1))
    (out / "methods.txt").write_text(f"{paragraph}\n{listed}\n", encoding="utf-8")
    history = [
        dict(zip(("model", "setup", "fold"), name.split("/"), strict=True)) | row
        for name in settings["trainings"]
        for row in read_csv(inputs[f"history/{name}"], ("step", "loss"))
    ]
    drawn = {figures.heat_map: summary, figures.distributions: cases, figures.volumes: cases}
    for draw, rows in (drawn | {figures.learning_curves: history}).items():
        figures.write_figure(draw, rows, "Synthetic data" * study["synthetic"], out / draw.__name__)
    found = answers(evidence)
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    environment.tests["bold"] = lambda cell: isinstance(cell, Bold)
    page = environment.from_string(settings["template"]).render(
        study=study,
        caveats=caveats(study["task"], study["synthetic"]) + left_out_notes(splits),
        answers=found,
        results=evidence_tables.results(summary, evidence),
        comparisons=evidence_tables.comparisons(evidence),
        ranks=evidence_tables.ranks(evidence),
        figures={path.stem: figure_for_page(path) for path in out.glob("*.png")},
        trainings=settings["trainings"],
        galleries=[(answer, examples) for answer in found if (examples := _examples(inputs, cases, answer))],
        failures=evidence_tables.failures(cases),
        left_out=evidence_tables.left_out(cases, splits, read_csv(inputs["check/problems"])),
        published="comparison" in inputs and evidence_tables.published(read_csv(inputs["comparison"], _PUBLISHED)),
        methods=paragraph,
        references=references,
        environments=_environments(inputs, settings["trainings"]),
        digests={name: digest_file(inputs[name]) for name in ("cases", "summary", "splits")},
    )
    (out / "report.html").write_text(page, encoding="utf-8")


def _examples(inputs: dict[str, Path], cases: list[dict[str, Any]], answer: Answer) -> list[dict[str, Any]]:
    examples = []
    for example in choose_examples(
        [row for row in cases if (row["model"], row["setup"]) == (answer.model, answer.setup)]
    ):
        key = case_key(example.case)
        if prediction := inputs.get(f"prediction/{answer.model}/{answer.setup}/{key}"):
            image = read_nifti(inputs[f"image/{key}"]) if f"image/{key}" in inputs else None
            examples.append(vars(example) | strips(read_nifti(inputs[f"mask/{key}"]), read_nifti(prediction), image))
    return examples


def _environments(inputs: dict[str, Path], trainings: list[str]) -> Table:
    counts: Counter[tuple[str, ...]] = Counter()
    for name in trainings:
        facts = json.loads(inputs[f"environment/{name}"].read_bytes())
        versions = ", ".join(map(" ".join, facts["versions"].items()))
        counts[name.partition("/")[0], facts["device"], facts["precision"], versions] += 1
    rows = [[model, str(count), *facts] for (model, *facts), count in counts.items()]
    return Table(["Model", "Trainings", "Device", "Precision", "Versions"], rows, "lrlll")
