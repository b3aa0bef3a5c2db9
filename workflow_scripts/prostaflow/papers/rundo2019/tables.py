"""Table 1 of Rundo et al., per volume and per slice, and the published values beside the study's."""

from collections.abc import Sequence
from math import isnan, nan
from pathlib import Path

from prostaflow.engine.step import Step
from prostaflow.papers.comparison import PublishedValue, Result, write_comparison
from prostaflow.papers.faithfulness import Design, Inputs, Settings
from prostaflow.papers.rundo2019.published import TABLE_1
from prostaflow.report.csv_files import read_csv
from prostaflow.report.tables import GIVEN_GLAND_NOTE, Bold, Table, estimate
from prostaflow.scoring.columns import STATISTICS, Row

Summary = Sequence[Row]
_TRAINED_ON = {("dataset1",): "dataset1", ("dataset2",): "dataset2", ("dataset1", "dataset2"): "mixed"}
_UNITS = {"dsc_pct": "volume", "slice_dsc_pct": "slice"}


def run(inputs: Inputs, settings: Settings, out: Path) -> None:
    summary, design = read_csv(inputs.summary, STATISTICS), Design(inputs, settings)
    write_table_1(out / "table1", summary, design, "dsc_pct")
    write_table_1(out / "table1_slices", summary, design, "slice_dsc_pct")
    write_comparison(out / "comparison", published_values(summary, design))


STEP = Step("rundo2019_tables", run)


def write_table_1(stem: Path, summary: Summary, design: Design, metric: str) -> None:
    """A block a setup, a row for each model and zone, a column for each test cohort."""
    cohorts = [name for name in design.cohorts if any(row["cohort"] == name for row in summary)]
    cells = {(row["setup"], row["model"], row["region"], row["cohort"]): row for row in summary}
    contenders = [row for row in summary if not design.models[row["model"]].is_control]
    records, rows = [], []
    for line in ((setup, model, zone) for setup in design.setups for model in design.models for zone in ("cg", "pz")):
        record: Row = dict(zip(("trained_on", "model", "region"), line, strict=True))
        shown = [line[0], line[1], line[2].upper()]
        for cohort in cohorts:
            row = cells.get((*line, cohort))
            mean, sd = (row[f"{metric}_fold_mean"], row[f"{metric}_fold_sd"]) if row else (nan, nan)
            is_best = row in contenders and mean == _best(contenders, (line[0], line[2], cohort), metric)
            record |= {f"{cohort}_mean": mean, f"{cohort}_sd": sd, f"{cohort}_best": is_best}
            record[f"{cohort}_reproduction"] = design.verdict(row).columns()["reproduction"] if row else "not run"
            shown += [Bold(estimate(mean)) if is_best else estimate(mean), estimate(sd)]
        records.append(record)
        rows.append(shown)
    header = ["Trained on", "Model", "Zone", *(f"{cohort} {part}" for cohort in cohorts for part in ("mean", "SD"))]
    notes = [
        f"DSC % per {_UNITS[metric]}, as mean and standard deviation over folds.",
        "Bold is the best network for a training set, zone and test cohort.",
        GIVEN_GLAND_NOTE,
        *design.notes(map(design.verdict, contenders)),
    ]
    Table(header, rows, "lll" + "rr" * len(cohorts), notes).write(stem, records)


def _best(contenders: Summary, column: tuple[str, str, str], metric: str) -> float:
    means = (row[f"{metric}_fold_mean"] for row in contenders if (row["setup"], row["region"], row["cohort"]) == column)
    return max((mean for mean in means if not isnan(mean)), default=nan)


def published_values(summary: Summary, design: Design) -> list[PublishedValue]:
    values = []
    for line, tests in TABLE_1.items():
        trained_on, recipe, pretrained, region = line
        for tested_on, (mean, sd) in tests.items():
            results = [
                Result(
                    f"{row['model']}/{row['setup']}",
                    row["dsc_pct_fold_mean"],
                    row["dsc_pct_fold_sd"],
                    design.verdict(row),
                )
                for row in summary
                if _line(row, design) == line and design.stands_for([row["cohort"]]) == [tested_on]
            ]
            cell = {"trained_on": trained_on, "recipe": recipe, "pretrained": "yes" if pretrained else "no"}
            values.append(PublishedValue(cell | {"region": region, "tested_on": tested_on}, mean, sd, results))
    return values


def _line(row: Row, design: Design) -> tuple[str | None, str, bool, str]:
    model = design.models[row["model"]]
    trained_on = _TRAINED_ON.get(tuple(design.stands_for(design.setups[row["setup"]].train)))
    return trained_on, model.recipe, bool(model.pretrain), row["region"]
