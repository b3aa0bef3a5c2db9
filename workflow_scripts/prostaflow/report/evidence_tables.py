"""The report's tables of intervals, tests, agreement and published values."""

from collections.abc import Mapping, Sequence
from math import nan

from prostaflow.imaging.tasks import region_title
from prostaflow.report.answer import interval, is_clear, p_value
from prostaflow.report.summary_table import has_repeats, repeat_sd
from prostaflow.report.tables import Bold, Table, estimate
from prostaflow.scoring.columns import Row
from prostaflow.scoring.evidence import Evidence
from prostaflow.scoring.summary import GROUP, grouped

Rows = Sequence[Row]
GROUP_HEADINGS = ["Setup", "Tested on", "Region"]


def results(summary: Rows, evidence: Evidence, headings: Mapping[str, str]) -> Table:
    repeated = has_repeats(summary)
    intervals = {tuple(row[name] for name in GROUP): row for row in evidence.intervals if row["metric"] == "dsc_pct"}
    rows = []
    for rivals in grouped(summary, "setup", "cohort", "region").values():
        for row in sorted(rivals, key=lambda row: -row["dsc_pct_mean"]):
            dsc, *others = (estimate(row[f"{name}_mean"], row[f"{name}_sd"], decimals=1) for name in headings)
            is_best = len(rivals) > 1 and row["dsc_pct_mean"] == max(each["dsc_pct_mean"] for each in rivals)
            found = intervals.get(tuple(row[name] for name in GROUP))
            dsc_cells = [Bold(dsc) if is_best else dsc, interval(found) if found else "n/a"]
            if repeated:
                dsc_cells.append(repeat_sd(row))
            rows.append([*group_cells(row), row["model"], *dsc_cells, *others, row["n"], row["failures"]])
    first, *rest = headings.values()
    spreads = ["95% interval", "Repeat SD"] if repeated else ["95% interval"]
    header = [*GROUP_HEADINGS, "Model", first, *spreads, *rest, "n", "Failed"]
    note = (
        "Mean ± standard deviation over n patients, and the interval of the mean DSC. Bold is a group's highest DSC. "
        "A failure is an empty prediction, and counts in every mean."
    )
    if repeated:
        note += " Repeat SD is the standard deviation of the mean DSC between the repeated trainings."
    return Table(header, rows, "llll".ljust(len(header), "r"), [note])


def comparisons(evidence: Evidence) -> Table:
    names = [[*group_cells(row), row["model"]] for row in evidence.comparisons]
    return _paired(evidence.comparisons, [*GROUP_HEADINGS, "Model"], names, "setup")


def setup_comparisons(evidence: Evidence) -> Table:
    rows = evidence.setup_comparisons
    names = [[row["model"], row["cohort"], region_title(row["region"]), row["setup"]] for row in rows]
    return _paired(rows, ["Model", "Tested on", "Region", "Setup"], names, "model")


def _paired(tests: Rows, headings: list[str], names: list[list[str]], within: str) -> Table:
    columns = {"p": "p", "p_holm": "Corrected p"}
    note = (
        f"Wilcoxon's signed-rank test over the patients that both were tested on. Holm's correction covers the pairs "
        f"within one {within}, cohort and region. The intervals are not corrected. A bold lead is significant."
    )
    if any("p_repeats" in row for row in tests):
        columns["p_repeats_holm"] = "With repeats"
        note += " With repeats: the corrected p of a t test that also counts the spread between trainings."
    rows = [
        [
            *(*its_names, row["against"], (Bold if is_clear(row) else str)(f"{row['difference']:.1f}"), interval(row)),
            *(f"{row['better_in']} of {row['n']}", *(p_value(row.get(column, nan)) for column in columns)),
        ]
        for row, its_names in zip(tests, names, strict=True)
    ]
    header = [*headings, "Against", "DSC lead", "95% interval", "Better in", *columns.values()]
    return Table(header, rows, "lllll".ljust(len(header), "r"), [note])


def agreement(volumes: Rows) -> Table:
    def between(row: Row, low: str, high: str, decimals: int = 1) -> str:
        return " to ".join(dict.fromkeys(estimate(row[end], decimals=decimals) for end in (low, high)))

    rows = [
        [
            *(
                *group_cells(row),
                row["model"],
                estimate(row["bias_ml"], decimals=1),
                between(row, "bias_low_ml", "bias_high_ml"),
            ),
            *(
                between(row, "lower_limit_ml", "upper_limit_ml"),
                estimate(row["icc"]),
                between(row, "icc_low", "icc_high", 2),
            ),
        ]
        for rivals in grouped(volumes, "setup", "cohort", "region").values()
        for row in rivals
    ]
    header = [*GROUP_HEADINGS, "Model", "Bias, ml", "95% interval", "Limits, ml", "ICC", "95% interval"]
    note = (
        "Predicted minus reference volume. The limits of agreement hold 95% of single predictions. The ICC is "
        f"{volumes[0]['icc_form']}, of each patient's first prediction."
    )
    return Table(header, rows, "llllrrrrr", [note])


def subgroups(groups: Rows, headings: Mapping[str, str]) -> Table:
    rows = [
        [
            *(*group_cells(row), f"{row['subgroup'].replace('_', ' ')}: {row['value']}", row["model"], row["n"]),
            *(
                estimate(row["dsc_pct_mean"], decimals=1),
                interval({"low": row["dsc_pct_low"], "high": row["dsc_pct_high"]}),
            ),
            *(estimate(row[f"{metric}_mean"], decimals=1) for metric in ("hd95_mm", "ravd_pct")),
        ]
        for rivals in grouped(groups, "setup", "cohort", "region").values()
        for row in rivals
    ]
    header = [
        *GROUP_HEADINGS,
        "Subgroup",
        "Model",
        "n",
        headings["dsc_pct"],
        "95% interval",
        headings["hd95_mm"],
        headings["ravd_pct"],
    ]
    return Table(header, rows, "lllllrrrrr", ["Means over n patients. An interval needs 5."])


def ranks(evidence: Evidence) -> Table:
    rows = []
    for rivals in grouped(evidence.ranks, "setup", "cohort", "region").values():
        order = ", ".join(
            f"{row['model']} {row['mean_rank']:.1f}" for row in sorted(rivals, key=lambda row: row["mean_rank"])
        )
        rows.append(
            [*group_cells(rivals[0]), estimate(rivals[0]["friedman"], decimals=1), p_value(rivals[0]["p"]), order]
        )
    header = [*GROUP_HEADINGS, "Friedman's χ²", "p", "Mean rank by DSC"]
    return Table(header, rows, "lllrrl", ["Rank 1 is a patient's best model. The test needs three models."])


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


def group_cells(row: Row) -> list[str]:
    return [row["setup"], row["cohort"], region_title(row["region"])]
