"""The report in a browser, the LaTeX tables in LaTeX, and Snakemake's own report."""

import os
import shutil
import subprocess

import pytest
from playwright.sync_api import sync_playwright

from small_study import TINY
from support import contents, read_table, run_study, write_phantom_cohort, write_study

IDS = ["<b>&_%", "</script><i>", "[1]*--$x^2$", 'Müller "#{~}\\|', "=1+1", "left out"]
REASON = "<img src=x onerror=alert(1)>"


def write(folder, **keys):
    cohorts = {
        "ours": {
            "cases": "ours/cases.csv",
            "labels": {"pz": 1, "cg": 2},
            "exclude": {IDS[-1]: REASON},
            "cite": "Us, 2027",
        },
        "site_b": {"layout": "phantoms", "scanner": "b", "patients": 3},
    }
    setups = {
        "h": {"train": "ours", "test": "ours", "holdout": IDS[:3]},
        "cv": {"train": "site_b", "test": ["site_b", "ours"]},
    }
    models = {"m_1": TINY, "mask": TINY | {"recipe": "mask-only"}, "control": {"recipe": "whole-gland"}}
    write_study(folder, cohorts=cohorts, setups=setups, models=models, paper="rundo2019", **{"report": "full"} | keys)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reported")
    write_phantom_cohort(folder / "ours", IDS)
    write(folder)
    run_study(folder)
    return folder


@pytest.fixture
def opened(tmp_path):
    """Open a copy of a page, with nothing beside it and no network."""
    complaints = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))

        def open_page(path, width=1280):
            address = shutil.copy(path, tmp_path / "sent.html").as_uri()
            page = browser.new_context(offline=True, viewport={"width": width, "height": 800}).new_page()
            page.on("console", lambda message: complaints.append(message.text))
            page.on("pageerror", complaints.append)
            page.on("request", lambda request: request.url == address or complaints.append(request.url))
            page.goto(address)
            return page

        yield open_page
        browser.close()
    assert complaints == []


@pytest.mark.parametrize("width", [1280, 375])
def test_the_page_fits_shows_its_pictures_and_its_controls_work(folder, opened, width):
    page = opened(folder / "results/s/report.html", width)
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    assert page.locator(".answer").first.bounding_box()["y"] < 200
    example = page.locator(".example").first
    view, number = example.locator(".view"), int(example.locator("output").inner_text())
    seen = [view.screenshot()]
    example.get_by_role("slider").press("ArrowRight")
    assert int(example.locator("output").inner_text()) == number + 1
    seen.append(view.screenshot())
    for layer in ("Reference", "Prediction"):
        page.get_by_role("checkbox", name=layer).uncheck()
        seen.append(view.screenshot())
    assert len(set(seen)) == 4
    assert not page.locator("#comparisons table").is_visible()
    page.get_by_text("Paired tests between the models").click()
    assert page.locator("#comparisons table").is_visible()
    page.get_by_role("link", name="Provenance").click()
    assert page.locator("#provenance").bounding_box()["y"] < 800


def test_the_page_says_what_the_tables_say_and_users_text_stays_text(folder, opened):
    page, cases = opened(folder / "results/s/report.html"), read_table(folder / "results/s/tables/cases.csv")
    own = [row for row in cases if row["setup"] == "h"]
    means = {
        name: sum(float(row["dsc_pct"]) for row in own if row["model"] == name) / 6
        for name in ("m_1", "mask", "control")
    }
    best = max(means, key=means.get)
    pz = {
        name: sum(float(row["dsc_pct"]) for row in own if (row["model"], row["region"]) == (name, "pz")) / 3
        for name in means
    }
    assert (
        f"The mean DSC of {max(pz, key=pz.get)} is {max(pz.values()):.1f}%"
        in page.locator(".answer").first.inner_text()
    )
    totals = {
        case: sum(float(row["dsc_pct"]) for row in own if (row["model"], row["case"]) == (best, case))
        for case in IDS[:3]
    }
    assert page.locator(".case").all_inner_texts()[:3] == sorted(totals, key=totals.get, reverse=True)
    assert page.locator("b, i, img[src=x]").count() == 0
    text = page.locator("main").inner_text()
    assert all(
        words in text for words in (f"Excluded: {REASON}", "Us, 2027", "40 steps", "Published beside", "torch 2.")
    )
    assert "(5 scans of 5 patients; pixels of 1.25 mm, slices 4 mm apart) [1]" in text


def test_the_report_repeats_byte_for_byte_passes_the_audit_and_can_leave_the_scans_out(folder, opened, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "copy")
    assert "Nothing to be done" in run_study(copy)[0]
    assert "report: identical" in run_study(copy, "--recompute", "report", verb="audit")[0]
    run_study(copy, "crate", verb="export")
    assert (copy / "crate/tables/comparisons.csv").exists()
    assert not any(b"</script>" in content for content in contents(copy / "crate").values())
    write(copy, report="no_scans")
    assert run_study(copy)[1] == {"report": 1}
    page = opened(copy / "results/s/report.html")
    assert (page.locator("img.scan").count(), page.locator("img.prediction").count()) == (0, 24)
    assert "image/jpeg" not in page.content()


def test_every_latex_table_compiles_and_keeps_ids_as_text(folder, tmp_path):
    tables = [shutil.copy(path, tmp_path) for path in sorted(folder.glob("results/s/tables/*.tex"))]
    assert len(tables) == 5
    body = "".join(rf"\input{{{os.path.basename(path)}}}\clearpage" for path in tables)
    preamble = (
        r"\documentclass{article}\usepackage[T1]{fontenc}\usepackage{lmodern,longtable}\usepackage[a3paper]{geometry}"
    )
    (tmp_path / "all.tex").write_text(rf"{preamble}\begin{{document}}{body}\end{{document}}")
    done = subprocess.run(["pdflatex", "-halt-on-error", "all.tex"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    text = subprocess.check_output(["pdftotext", "-layout", "all.pdf", "-"], cwd=tmp_path, text=True)
    assert [case for case in IDS[:-1] if case not in text] == []


def test_snakemakes_own_report_has_the_figures_with_their_captions(folder):
    run_study(folder, "--report", "snakemake.html")
    page = (folder / "snakemake.html").read_text()
    assert all(words in page for words in ("heat_map.png", "Predicted against reference volume", "not for diagnosis"))
