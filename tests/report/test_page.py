"""What the shared cascade's report says. `slow/test_report.py` opens one in a browser."""

import html
import json
import re
from statistics import fmean

from support import read_table


def test_the_page_gives_the_mean_of_the_cases_and_shows_its_pictures(cascade):
    page = (cascade / "results/s/report.html").read_text()
    cases = read_table(cascade / "results/s/tables/cases.csv")
    for region in ("gland", "cg", "pz"):
        assert f"is {fmean(float(row['dsc_pct']) for row in cases if row['region'] == region):.1f}%" in page
    assert page.count("data:image/jpeg") == 6
    assert not re.search(r'(src|href)="(?!data:|#)', page)


def test_the_page_and_the_methods_name_both_stages_and_the_code_that_trained_them(cascade):
    page, methods = ((cascade / "results/s" / name).read_text() for name in ("report.html", "methods.txt"))
    assert methods.partition("\n")[0] in html.unescape(page)
    assert re.search("The gland stage of m .* for 300 steps .* The zones stage of m .* for 100 steps", methods)
    assert "the cohort ours (4 scans of 4 patients; pixels of 1.25 mm, slices 4 mm apart)" in methods
    assert json.loads((cascade / "results/s/runs/m@gland/cv/fold0/environment.json").read_text())["code"] in page
