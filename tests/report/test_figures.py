from math import nan

import pandas as pd
import pytest

from prostaflow.report import figures
from prostaflow.report.drawing import write_figure

CASE = {"model": "m", "setup": "s", "fold": "0", "cohort": "x", "case": "a", "region": "cg", "status": "ok"}
CASES = [
    CASE | {"dsc_pct": 80.0, "reference_ml": 30.0, "predicted_ml": 20.0},
    CASE | {"fold": "1", "dsc_pct": 90.0, "reference_ml": 30.0, "predicted_ml": 24.0},
    CASE | {"region": "pz", "status": "empty_reference", "dsc_pct": nan, "reference_ml": 0.0, "predicted_ml": 1.0},
]


@pytest.mark.parametrize(("draw", "point"), [(figures.volumes, [30, 22]), (figures.distributions, [85])])
def test_a_case_in_several_folds_is_one_point_and_an_unscored_region_has_none(draw, point):
    cg, pz = draw(pd.DataFrame(CASES)).axes
    assert [list(each[: len(point)]) for each in cg.collections[0].get_offsets()] == [point]
    assert not pz.collections


def test_the_heat_map_puts_each_mean_in_its_row_and_column():
    means = {("b", "x"): 70.0, ("b", "y"): 60.0, ("a", "y"): 50.0}
    summary = [CASE | {"setup": setup, "cohort": cohort, "dsc_pct_mean": dsc} for (setup, cohort), dsc in means.items()]
    axes, _ = figures.heat_map(
        pd.DataFrame([*summary, CASE | {"setup": "a", "region": "pz", "dsc_pct_mean": nan}])
    ).axes
    assert [label.get_text() for label in axes.get_yticklabels()] == ["b: m", "a: m"]
    assert {text.get_text(): text.get_position() for text in axes.texts} == {
        "70.0": (0.5, 0.5),
        "60.0": (1.5, 0.5),
        "50.0": (1.5, 1.5),
    }


def test_a_study_that_trains_nothing_still_has_its_figure_files(tmp_path):
    write_figure(figures.learning_curves, [], "", tmp_path / "curves")
    assert (tmp_path / "curves.pdf").read_bytes().startswith(b"%PDF")
