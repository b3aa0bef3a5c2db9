import pytest

from prostaflow.report.csv_files import read_csv, write_csv
from prostaflow.report.faithfulness import Design
from prostaflow.report.published import RUNDO_TABLE_1
from prostaflow.report.rundo import published_values, write_table_1
from prostaflow.report.tables import Bold, Table
from support import SHARED, needs_real_data, read_table

I2CVB = [{"size": [448, 360, 64], "gland_slices": 26 + (number < 9)} for number in range(19)]


def design(cases=I2CVB, model=None, setup=None, cohort=None):
    network = {"is_control": False, "pretrain": None, "mixed_precision": False, "changed": {}, "differences": []}
    settings = {
        "models": [
            network | {"name": "unet", "recipe": "rundo-unet"} | (model or {}),
            network | {"name": "segnet", "recipe": "rundo-segnet"},
            {"name": "control", "recipe": "whole-gland", "is_control": True},
        ],
        "setups": [{"name": "s", "train": ["d"], "differences": []} | (setup or {})],
        "cohorts": [{"name": "d", "stands_for": "dataset2", "synthetic": False} | (cohort or {})],
    }
    return Design(settings, {"d": cases})


SUMMARY = [
    {"model": model, "setup": "s", "cohort": "d", "region": region, "dsc_pct_fold_mean": mean, "dsc_pct_fold_sd": 1.5}
    for model, means in {"unet": (88.0, 70.0), "segnet": (87.0, 80.0), "control": (89.0, 0.0)}.items()
    for region, mean in zip(("cg", "pz"), means, strict=True)
]


@pytest.mark.parametrize(
    ("changes", "answers"),
    [
        ({}, ("yes", "yes", "yes")),
        ({"model": {"mixed_precision": True}}, ("yes", "yes", "yes, in mixed precision")),
        ({"model": {"changed": {"width": "width 8 (not 64)"}}}, ("yes", "no", "no")),
        ({"setup": {"differences": ["other folds"]}}, ("yes", "no", "no")),
        ({"cases": I2CVB[1:]}, ("no", "yes", "no")),
        ({"cases": [case | {"size": [224, 180, 64]} for case in I2CVB]}, ("no", "yes", "no")),
        ({"cohort": {"synthetic": True}}, ("no", "yes", "no")),
        ({"cohort": {"stands_for": None}}, ("no", "yes", "no")),
    ],
)
def test_only_the_papers_data_and_settings_make_a_reproduction(changes, answers):
    assert tuple(design(**changes).verdict(SUMMARY[0]).columns().values())[:3] == answers


def test_each_result_stands_beside_its_own_published_value():
    pairs = {(value.mean, result.mean) for value in published_values(SUMMARY, design()) for result in value.results}
    assert pairs == {(88.21, 88), (83.03, 70), (87.07, 87), (82.45, 80)}


def test_table_1_marks_the_best_network_of_each_zone_and_no_control(tmp_path):
    write_table_1(tmp_path / "t", SUMMARY, design(), "dsc_pct")
    best = [(row["model"], row["region"]) for row in read_table(tmp_path / "t.csv") if row["d_best"] == "True"]
    assert best == [("unet", "cg"), ("segnet", "pz")]
    assert "**88.00**" in (tmp_path / "t.md").read_text()
    assert r"s & segnet & PZ & \textbf{80.00} & 1.50 \\" in (tmp_path / "t.tex").read_text()


@needs_real_data
def test_the_published_values_are_the_papers():
    rows = read_table(SHARED / "papers/rundo2019-table1.csv")
    assert len(rows) == 2 * len(RUNDO_TABLE_1) == 72
    for row in rows:
        line = RUNDO_TABLE_1[
            row["trained_on"], f"rundo-{row['architecture']}", row["pretrained"] == "true", row["region"]
        ]
        assert line[row["tested_on"]] == (float(row["dsc_mean_pct"]), float(row["dsc_sd_pct"]))


def test_text_stays_text_in_latex():
    assert r"\textbf{a\_b\&\%\textless{}} \\" in Table(["x"], [[Bold("a_b&%<")]], "l").latex()


def test_text_stays_text_in_a_spreadsheet_and_reads_back(tmp_path):
    rows = [{"case": case, "rvd": -1.5} for case in ("=1+1", "@a", "-1", "'x", "001", 'a,"b"')]
    write_csv(tmp_path / "t.csv", rows)
    assert [row["case"] for row in read_table(tmp_path / "t.csv")] == ["'=1+1", "'@a", "'-1", "''x", "001", 'a,"b"']
    assert read_csv(tmp_path / "t.csv", ["rvd"]) == rows
