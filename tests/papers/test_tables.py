import pytest

from probes import model_of
from prostaflow.papers.faithfulness import CohortEntry, Design, Inputs, ModelEntry, Settings, SetupEntry
from prostaflow.papers.rundo2019.published import DATA_SETS, TABLE_1
from prostaflow.papers.rundo2019.tables import published_values, write_table_1
from support import SHARED, needs_real_data, read_table, write_measurements

I2CVB = [{"size": [448, 360, 64], "gland_slices": 26 + (number < 9)} for number in range(19)]


@pytest.fixture
def design(tmp_path):
    def build(
        cases=I2CVB, precision="float32", changed=None, split_difference=None, is_synthetic=False, stands_for="dataset2"
    ):
        models = [
            ModelEntry(
                name, f"rundo-{name}", False, model_of(f"rundo-{name}", precision=precision), changed or {}, None
            )
            for name in ("unet", "segnet")
        ]
        settings = Settings(
            [*models, ModelEntry("control", "whole-gland", True, None, {}, None)],
            [SetupEntry("s", ["d"], split_difference)],
            [CohortEntry("d", is_synthetic, stands_for, DATA_SETS["dataset2"])],
        )
        measurements = {f"d/{n}": write_measurements(tmp_path / f"{n}.json", **case) for n, case in enumerate(cases)}
        (tmp_path / "splits.csv").write_text("cohort,reason\n")
        return Design(Inputs("", str(tmp_path / "splits.csv"), measurements, {}), settings)

    return build


SUMMARY = [
    {"model": model, "setup": "s", "cohort": "d", "region": region, "dsc_pct_fold_mean": mean, "dsc_pct_fold_sd": 1.5}
    for model, means in {"unet": (88.0, 70.0), "segnet": (87.0, 80.0), "control": (89.0, 0.0)}.items()
    for region, mean in zip(("cg", "pz"), means, strict=True)
]


@pytest.mark.parametrize(
    ("changes", "answers"),
    [
        ({}, ("yes", "yes", "yes")),
        ({"precision": "mixed"}, ("yes", "yes", "yes, in mixed precision")),
        ({"changed": {"width": "width 8 (not 64)"}}, ("yes", "no", "no")),
        ({"split_difference": "other folds"}, ("yes", "no", "no")),
        ({"cases": I2CVB[1:]}, ("no", "yes", "no")),
        ({"cases": [case | {"size": [224, 180, 64]} for case in I2CVB]}, ("no", "yes", "no")),
        ({"is_synthetic": True}, ("no", "yes", "no")),
        ({"stands_for": None}, ("no", "yes", "no")),
    ],
)
def test_only_the_papers_data_and_settings_make_a_reproduction(design, changes, answers):
    assert tuple(design(**changes).verdict(SUMMARY[0]).columns().values())[:3] == answers


def test_each_result_stands_beside_its_own_published_value(design):
    pairs = {(value.mean, result.mean) for value in published_values(SUMMARY, design()) for result in value.results}
    assert pairs == {(88.21, 88), (83.03, 70), (87.07, 87), (82.45, 80)}


def test_table_1_marks_the_best_network_of_each_zone_and_no_control(design, tmp_path):
    write_table_1(tmp_path / "t", SUMMARY, design(), "dsc_pct")
    best = [(row["model"], row["region"]) for row in read_table(tmp_path / "t.csv") if row["d_best"] == "True"]
    assert best == [("unet", "cg"), ("segnet", "pz")]
    assert "**88.00**" in (tmp_path / "t.md").read_text()
    assert r"s & segnet & PZ & \textbf{80.00} & 1.50 \\" in (tmp_path / "t.tex").read_text()


@needs_real_data
def test_the_published_values_are_the_papers():
    rows = read_table(SHARED / "papers/rundo2019-table1.csv")
    assert len(rows) == 2 * len(TABLE_1) == 72
    for row in rows:
        line = TABLE_1[row["trained_on"], f"rundo-{row['architecture']}", row["pretrained"] == "true", row["region"]]
        assert line[row["tested_on"]] == (float(row["dsc_mean_pct"]), float(row["dsc_sd_pct"]))
