"""The report's tables of single cases: their scores, their failures, and what was left out."""

from collections.abc import Mapping
from statistics import fmean

from prostaflow.imaging.tasks import region_title
from prostaflow.report.evidence_tables import GROUP_HEADINGS, Rows, group_cells
from prostaflow.report.roles import KEPT_OUT
from prostaflow.report.tables import Table
from prostaflow.scoring.summary import GROUP, grouped


def each_case(cases: Rows, headings: Mapping[str, str]) -> Table:
    metrics = ("dsc_pct", "hd95_mm", "surface_dice_pct", "ravd_pct")
    scored = sorted(
        grouped((row for row in cases if row["status"] != "empty_reference"), *GROUP, "case").values(),
        key=lambda own: fmean(row["dsc_pct"] for row in own),
    )
    rows = [
        [
            *group_cells(own[0]),
            own[0]["model"],
            own[0]["case"],
            *(f"{fmean(row[name] for row in own):.1f}" for name in metrics),
        ]
        for own in scored
    ]
    header = [*GROUP_HEADINGS, "Model", "Case", *(headings[name] for name in metrics)]
    return Table(
        header, rows, "lllllrrrr", ["Means over the folds and repeats that test a scan. A heading sorts by its column."]
    )


def failures(cases: Rows) -> Table:
    rows = [
        [
            row["cohort"],
            row["case"],
            region_title(row["region"]),
            f"{row['model']}/{row['setup']}",
            ", ".join(dict.fromkeys(each["fold"] for each in same)),
        ]
        for same in grouped((row for row in cases if row["status"] == "empty_prediction"), *GROUP, "case").values()
        for row in same[:1]
    ]
    return Table(["Cohort", "Case", "Empty region", "Model", "Folds"], rows, "lllll")


def left_out(cases: Rows, splits: Rows, problems: Rows) -> Table:
    found = [(row, f"Excluded: {row['reason']}") for row in splits if row["role"] == "excluded"]
    found += [
        (row, "Kept out of some training, as the same scan is tested.") for row in splits if row["reason"] == KEPT_OUT
    ]
    for own in grouped(
        (row for row in cases if row["status"] == "empty_reference"), "cohort", "case", "region"
    ).values():
        most = {model: max(row["predicted_ml"] for row in its) for (model,), its in grouped(own, "model").items()}
        false = "".join(f" {model} found up to {ml:.2g} ml." for model, ml in most.items() if ml)
        found.append((own[0], f"{region_title(own[0]['region'])} is not scored, as its reference is empty.{false}"))
    found += [(row, f"The check noted: {row['problem']}") for row in problems]
    rows = dict.fromkeys((row["cohort"], row["case"], what) for row, what in found)
    return Table(["Cohort", "Case", "What"], list(rows), "lll")
