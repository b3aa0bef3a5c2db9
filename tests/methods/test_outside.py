import shutil

import numpy as np
import pytest
from medpy.metric import dc

from manual import example
from prostaflow.errors import UserError
from prostaflow.imaging.formats.nifti import read_nifti, write_nifti
from prostaflow.imaging.phantoms import make_second_reading
from prostaflow.pipeline.loading import load_study
from small_study import edit_keeping_mtime
from support import (
    SHARED,
    command,
    needs_real_data,
    read_table,
    run_study,
    stored_as,
    write_phantom_cohort,
    write_slicer_file,
    write_study,
    write_table,
)

KEYS = example("comparing.md", "second_reader")


def write_files(folder):
    """The vendor is right, in its own numbers and axis order, but finds nothing in c4."""
    write_phantom_cohort(folder / "ours", [f"c{number}" for number in range(5)])
    (folder / "vendor").mkdir()
    rows = read_table(folder / "ours/cases.csv")
    for number, row in enumerate(rows):
        true = read_nifti(folder / "ours" / row["mask"])
        swapped = true.holding(np.array([0, 2, 1], np.uint8)[true.voxels] * (number < 4))
        write_nifti(stored_as(swapped, (2, 0, 1), [1]), folder / f"vendor/c{number}.nii.gz")
        row["Reader2"], second = f"two  spaces {number}.seg.nrrd", make_second_reading(true, number).voxels
        segments = [("PZ", 0, 1, second == 1), ("CG", 0, 2, second == 2)]
        write_slicer_file(true, folder / "ours" / row["Reader2"], segments, crop=True)
    write_table(folder / "ours/cases.csv", rows)


@pytest.fixture(scope="module")
def scored(tmp_path_factory):
    write_files(folder := tmp_path_factory.mktemp("outside"))
    write_study(folder, **KEYS, report="no_scans")
    run_study(folder)
    return folder


def test_each_is_scored_in_its_own_labels_as_an_outside_tool_scores_it(scored):
    rows = {
        (row["model"], row["case"], row["region"]): row for row in read_table(scored / "results/s/tables/cases.csv")
    }
    assert {float(rows["vendor", f"c{n}", zone]["dsc_pct"]) for n in range(4) for zone in ("pz", "cg")} == {100}
    assert rows["vendor", "c4", "cg"]["status"] == "empty_prediction"
    true = read_nifti(scored / "ours/2_mask.nii.gz")
    expected = 100 * dc(make_second_reading(true, 2).voxels == 1, true.voxels == 1)
    assert float(rows["second_reader", "c2", "pz"]["dsc_pct"]) == pytest.approx(expected, abs=1e-3)


def test_the_report_the_audit_and_the_crate_do_not_vouch_for_them(scored, tmp_path):
    page = (scored / "results/s/report.html").read_text()
    assert ("cannot vouch" in page, "is best" in page) == (True, False)
    assert "note: The model vendor is from outside" in run_study(scored, tmp_path / "crate", verb="export")[0]
    command("prostaflow", "verify", tmp_path / "crate")
    assert not [path for path in (tmp_path / "crate").rglob("*.*") if b"vendor/c" in path.read_bytes()]


def test_new_bytes_under_an_old_date_are_scored_again_and_a_bad_grid_is_named(scored, tmp_path):
    folder = shutil.copytree(scored, tmp_path / "copy")
    edit_keeping_mtime(folder / "vendor/c1.nii.gz", lambda mask: mask.holding(mask.voxels[:-1]))
    assert "vendor/c1.nii.gz changed" in run_study(folder, verb="status")[0]
    assert (
        "vendor's mask of case 'c1' of cohort ours: vendor/c1.nii.gz" in run_study(folder, verb="check", fails=True)[0]
    )


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (
            {"predictions": "none/{case}.nii"},
            "5 tested cases have no mask(.|\n)*case 'c0' of cohort ours has no none/c0",
        ),
        ({"predictions": "vendor/c0.nii.gz"}, "case 'c1' .* which is that of case 'c0'"),
        ({"predictions": "{reader3}"}, "no column `reader3`. Did you mean `reader2`"),
        ({"predictions": {"reader2": None}}, "in quotes"),
        ({"predictions": "{reader2}", "labels": {"gland": 1}}, "labels: say which of its numbers"),
        ({"predictions": "{reader2}", "labels": {"pz": 1, "cg": 1}}, "two meanings"),
        ({"predictions": "results/s/runs/{case}.nii"}, "which the study rewrites"),
        ({"recipe": "compact"}, "setups.only_scoring.train: every model needs training"),
    ],
)
def test_what_would_give_a_wrong_number_stops_the_study(scored, tmp_path, monkeypatch, model, message):
    monkeypatch.chdir(folder := shutil.copytree(scored, tmp_path / "copy"))
    for number in range(5):
        (folder / f"results/s/runs/c{number}.nii").touch()
    labels = {} if "recipe" in model else {"labels": {"pz": 1, "cg": 2}}
    with pytest.raises(UserError, match=message):
        load_study(write_study(folder, setups=KEYS["setups"], models={"m": labels | model}))


@pytest.mark.parametrize(
    ("keys", "labels", "regions"),
    [
        ({"task": "cascade"}, {"gland": [1, 2]}, ["gland"]),
        ({"task": "regions", "regions": ["pz", "cg"]}, {"cg": 1, "ignore": 2}, ["cg"]),
    ],
)
def test_a_tool_is_scored_and_compared_only_on_the_regions_that_it_has(scored, tmp_path, keys, labels, regions):
    folder = shutil.copytree(scored, tmp_path / "copy")
    models = KEYS["models"] | {"vendor": KEYS["models"]["vendor"] | {"labels": labels}}
    write_study(folder, **KEYS | keys | {"models": models}, report="no_scans")
    assert "and is not scored on that" in run_study(folder)[0]
    rows = [row for row in read_table(folder / "results/s/tables/summary.csv") if row["model"] == "vendor"]
    assert [(row["region"], float(row["dsc_pct_mean"])) for row in rows] == [(region, 80) for region in regions]
    assert [row["region"] for row in read_table(folder / "results/s/tables/comparisons.csv")] == regions


@needs_real_data
def test_the_decathlons_reading_of_radbouds_scans(tmp_path):
    cohorts = {"ours": {"cases": str(SHARED / "data/radboud-zones/cases.csv"), "labels": {"pz": 1, "cg": 2}}}
    rows = [row for row in read_table(SHARED / "data/radboud-zones/cases.csv") if row["second_mask"]]
    cohorts["ours"]["where"] = {"case": [row["case"] for row in rows[:3]]}
    models = {"msd": {"predictions": "{second_mask}", "labels": {"pz": 1, "cg": 2}}}
    write_study(tmp_path, cohorts=cohorts, setups=KEYS["setups"], models=models)
    run_study(tmp_path)
    first, second = (read_nifti(SHARED / "data/radboud-zones" / rows[0][name]) for name in ("mask", "second_mask"))
    expected = 100 * dc(second.on_grid_of(first).voxels == 2, first.voxels == 2)
    assert float(read_table(tmp_path / "results/s/tables/cases.csv")[0]["dsc_pct"]) == pytest.approx(expected, abs=1e-3)
