"""The manual's examples of evidence as one study, its report in a browser, and its crate run again."""

import json
import shutil
from statistics import fmean, stdev
from urllib.parse import unquote

import pydicom
import pytest
from playwright.sync_api import sync_playwright

from manual import example
from prostaflow.imaging.formats.nifti import read_nifti, write_nifti
from prostaflow.imaging.phantoms import make_second_reading
from small_study import IDS, TINY, replace_one_byte, write_small_study
from support import REPOSITORY, command, contents, read_table, run_study, write_study, write_table

SMALL = {key: value for key, value in TINY.items() if key != "width"}


def write(folder, **keys):
    wide = example("evidence.md", "vary")["models"]["wide"] | SMALL | {"architecture": "plain.py"}
    models = {"wide": wide, "reader": {"predictions": "{second}", "labels": {"pz": 1, "cg": 2}}}
    keys = example("evidence.md", "train_fraction") | example("evidence.md", "subgroups") | keys
    write_study(folder, models=models, report="full", **keys)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """It has been run with one repeat, and then with two."""
    write_small_study(folder := tmp_path_factory.mktemp("evidence"))
    shutil.copy(REPOSITORY / "studies/nets/plain.py", folder)
    rows = read_table(folder / "ours/cases.csv")
    for number, row in enumerate(rows):
        row |= {"site": "<i>north" if number else "", "second": f"{number}_second.nii.gz", "series": ""}
        write_nifti(
            make_second_reading(read_nifti(folder / "ours" / row["mask"]), number), folder / "ours" / row["second"]
        )
    rows[5]["series"] = pydicom.dcmread(next((folder / "ours/5").iterdir())).SeriesInstanceUID
    write_table(folder / "ours/cases.csv", rows)
    write(folder)
    assert run_study(folder, "--until", "aggregate")[1]["train"] == 8
    first = contents(folder / "results/s/runs")
    write(folder, repeats=2)
    assert run_study(folder)[1]["train"] == 8
    assert first.items() <= contents(folder / "results/s/runs").items()
    return folder


def table(folder, name, **wanted):
    return [row for row in read_table(folder / f"results/s/tables/{name}.csv") if wanted.items() <= row.items()]


def test_the_tables_follow_from_the_cases(folder):
    group = {"model": "wide.width-16", "setup": "all", "region": "pz"}
    cases, (summary,) = table(folder, "cases", **group), table(folder, "summary", **group)
    means = [fmean(float(row["dsc_pct"]) for row in cases if row["repeat"] == repeat) for repeat in "01"]
    assert (summary["n"], len(cases)) == ("6", 12)
    assert 0 < float(summary["dsc_pct_repeat_sd"]) == pytest.approx(stdev(means), abs=1e-3)
    (north,) = table(folder, "subgroups", **group, value="<i>north")
    expected = fmean(float(row["dsc_pct"]) for row in cases if row["case"] != IDS[0])
    assert float(north["dsc_pct_low"]) < float(north["dsc_pct_mean"]) == pytest.approx(expected, abs=1e-3)
    assert [row["n"] for row in table(folder, "subgroups", **group, subgroup="gland_volume")] == ["2"] * 3
    bias = fmean(float(row["predicted_ml"]) - float(row["reference_ml"]) for row in cases)
    assert float(table(folder, "agreement", **group)[0]["bias_ml"]) == pytest.approx(bias, abs=1e-3)
    assert {row["model"] for row in table(folder, "setup_comparisons")} == {"wide.width-16", "wide.width-32"}


def test_a_validation_patient_changes_the_curve_and_not_the_weights(folder, tmp_path):
    copy, run = shutil.copytree(folder, tmp_path / "copy"), "results/s/runs/wide.width-16/all/fold0"
    splits = read_table(copy / "results/s/splits.csv")
    (case,) = (
        row["case"].lstrip("'")
        for row in splits
        if (row["setup"], row["fold"], row["role"]) == ("all", "0", "validation")
    )
    shutil.copy(copy / f"ours/{IDS.index(case)}_second.nii.gz", copy / f"ours/{IDS.index(case)}_mask.nii.gz")
    assert run_study(copy, f"{run}/history.csv")[1]["train"] == 1
    assert contents(copy / run / "model") == contents(folder / run / "model")
    before, after = (
        [row["validation_dsc_pct"] for row in read_table(each / run / "history.csv")] for each in (folder, copy)
    )
    assert len(before) == 2
    assert before != after


@pytest.mark.parametrize("width", [1280, 375])
def test_the_report_fits_sorts_its_cases_and_opens_any_models_worst(folder, width):
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(
            viewport={"width": width, "height": 800}
        )
        page.goto((folder / "results/s/report.html").as_uri())
        page.get_by_text("Every case, sortable").click()
        for is_descending in (False, True):
            page.locator("#each-case").get_by_role("button", name="RAVD").click()
            values = list(map(float, page.locator("#each-case td:last-child").all_inner_texts()))
            assert (len(values), values) == (72, sorted(values, reverse=is_descending))
        worst = page.locator(".worst", has_text="The worst of reader").first
        worst.locator("summary").click()
        rows = table(folder, "cases", model="reader", setup="half")
        totals = {case: sum(float(row["dsc_pct"]) for row in rows if row["case"].lstrip("'") == case) for case in IDS}
        assert worst.locator(".case").all_inner_texts() == sorted(totals, key=totals.get)[:3]
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.locator("i, b").count() == 0
        text = page.locator("main").inner_text()
    expected = ("chosen on test cases", "How much training data", "ICC(A,1)", "Surface Dice 2 mm", "trained 2 times")
    assert [words for words in (*expected, "steps_per_epoch 20 (default 100)") if words not in text] == []


def test_the_crate_names_nobody_and_runs_again_to_the_same_results_from_renamed_scans(folder, tmp_path):
    run_study(folder, tmp_path / "crate", "--license", "CC-BY-4.0", verb="export")
    files = contents(tmp_path / "crate")
    private = ("Müller", "_mask.nii", read_table(folder / "ours/cases.csv")[5]["series"])
    assert not [name for name, content in files.items() for text in private if text.encode() in content]
    graph = {unquote(each["@id"]): each for each in json.loads(files["ro-crate-metadata.json"])["@graph"]}
    assert graph["./"]["license"] == {"@id": "https://spdx.org/licenses/CC-BY-4.0"}
    del files["ro-crate-metadata.json"]
    assert {name: int(graph[name]["contentSize"]) for name in files} == {
        name: len(each) for name, each in files.items()
    }
    scans = shutil.copytree(folder / "ours", tmp_path / "mine/deep")
    for path in (*scans.glob("*.nii.gz"), scans / "5"):
        path.rename(scans / f"other {path.name}")
    again = ("prostaflow", "reproduce", "crate", "--scans", "mine", "--out", "again")
    assert "--trust-code" in command(*again, cwd=tmp_path, fails=True)
    replace_one_byte(scans / "other 1.nii.gz")
    assert "1 of the study's" in command(*again, "--trust-code", cwd=tmp_path, fails=True)
    replace_one_byte(scans / "other 1.nii.gz")
    assert "results match the crate" in command(*again, "--trust-code", cwd=tmp_path)
    assert (tmp_path / "again/results/s/tables/summary.csv").read_bytes() == files["tables/summary.csv"]
    fewer_repeats = command(*again, "--trust-code", "--config", "repeats=1", cwd=tmp_path, fails=True)
    assert "results differ" in fewer_repeats
