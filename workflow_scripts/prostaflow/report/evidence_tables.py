"""The report's tables of intervals, tests, failures and published values."""

from collections.abc import Sequence

from prostaflow.imaging.tasks import region_title
from prostaflow.report.answer import interval, p_value
from prostaflow.report.roles import KEPT_OUT
from prostaflow.report.summary_table import HEADINGS
from prostaflow.report.tables import Bold, Table, estimate
from prostaflow.scoring.columns import Row
from prostaflow.scoring.evidence import Evidence
from prostaflow.scoring.summary import GROUP, grouped

Rows = Sequence[Row]
_GROUP_HEADINGS = ["Setup", "Tested on", "Region"]


def results(summary: Rows, evidence: Evidence) -> Table:
    intervals = {tuple(row[name] for name in GROUP): row for row in evidence.intervals if row["metric"] == "dsc_pct"}
    rows = []
    for rivals in grouped(summary, "setup", "cohort", "region").values():
        for row in sorted(rivals, key=lambda row: -row["dsc_pct_mean"]):
            dsc, *others = (estimate(row[f"{name}_mean"], row[f"{name}_sd"], decimals=1) for name in HEADINGS)
            is_best = len(rivals) > 1 and row["dsc_pct_mean"] == max(each["dsc_pct_mean"] for each in rivals)
            found = intervals.get(tuple(row[name] for name in GROUP))
            dsc_cells = [Bold(dsc) if is_best else dsc, interval(found) if found else "n/a"]
            rows.append([*_group(row), row["model"], *dsc_cells, *others, row["n"], row["failures"]])
    dsc_heading, *headings = HEADINGS.values()
    header = [*_GROUP_HEADINGS, "Model", dsc_heading, "95% interval", *headings, "n", "Failed"]
    note = (
        "Mean ± standard deviation over n patients, and the interval of the mean DSC. Bold is a group's highest DSC. "
        "A failure is an empty prediction, and counts in every mean."
    )
    return Table(header, rows, "llll" + "r" * 8, [note])


def comparisons(evidence: Evidence) -> Table:
    rows = [
        [
            *(*_group(row), row["model"], row["against"], f"{row['difference']:.1f}", interval(row)),
            *(f"{row['better_in']} of {row['n']}", p_value(row["p"]), p_value(row["p_holm"])),
        ]
        for row in evidence.comparisons
    ]
    header = [*_GROUP_HEADINGS, "Model", "Against", "DSC lead", "95% interval", "Better in", "p", "Corrected p"]
    note = (
        "Wilcoxon's signed-rank test over patients. Holm's correction covers the pairs within one setup, cohort and "
        "region. The intervals are not corrected."
    )
    return Table(header, rows, "lllll" + "r" * 5, [note])


def ranks(evidence: Evidence) -> Table:
    rows = []
    for rivals in grouped(evidence.ranks, "setup", "cohort", "region").values():
        order = ", ".join(
            f"{row['model']} {row['mean_rank']:.1f}" for row in sorted(rivals, key=lambda row: row["mean_rank"])
        )
        rows.append([*_group(rivals[0]), estimate(rivals[0]["friedman"], decimals=1), p_value(rivals[0]["p"]), order])
    header = [*_GROUP_HEADINGS, "Friedman's χ²", "p", "Mean rank by DSC"]
    return Table(header, rows, "lllrrl", ["Rank 1 is a patient's best model. The test needs three models."])


def failures(cases: Rows) -> Table:
    rows = [
        [
            row["cohort"],
            row["case"],
            region_title(row["region"]),
            f"{row['model']}/{row['setup']}",
            ", ".join(each["fold"] for each in same),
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
    found += [
        (row, f"{region_title(row['region'])} is not scored, as its reference is empty.")
        for row in cases
        if row["status"] == "empty_reference"
    ]
    found += [(row, f"The check noted: {row['problem']}") for row in problems]
    rows = dict.fromkeys((row["cohort"], row["case"], what) for row, what in found)
    return Table(["Cohort", "Case", "What"], list(rows), "lll")


def published(comparison: Rows) -> Table:
    cell = list(comparison[0])[: list(comparison[0]).index("published_mean")]
    made = [row for row in comparison if row["made_by"]]
    differences = list(dict.fromkeys(row["differences"] for row in made if row["differences"]))
    rows = [
        [
            *(*(row[name] for name in cell), row["made_by"]),
            *(estimate(row[f"{side}_mean"], row[f"{side}_sd"], decimals=1) for side in ("published", "study")),
            row["reproduction"] + (f" ({differences.index(row['differences']) + 1})" if row["differences"] else ""),
        ]
        for row in made
    ]
    header = [
        *(name.replace("_", " ").capitalize() for name in cell),
        "Made by",
        "Published",
        "This study",
        "Reproduction",
    ]
    notes = [f"DSC %. Published values that this study has no run for: {len(comparison) - len(made)}."]
    notes += [f"({number}) Differs from the paper: {words}." for number, words in enumerate(differences, 1)]
    return Table(header, rows, "l" * len(cell) + "lrrl", notes)


def _group(row: Row) -> list[str]:
    return [row["setup"], row["cohort"], region_title(row["region"])]
