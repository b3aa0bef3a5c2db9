"""The tutorial's commands, as they stand in its page."""

import os
import re
import subprocess
import sys
from pathlib import Path
from subprocess import PIPE, STDOUT

from manual import blocks, sessions
from support import REPOSITORY, VERBOSE, read_table


def wording(text):
    """Its lines without what depends on the processor: times, numbers, and doubts about a mask."""
    lines = (line.partition("; DOUBTFUL")[0] for line in text.splitlines() if not re.search(r"\d (s|min)\b", line))
    return {re.sub(r"[\d\s.]+", " ", line).strip() for line in lines} - {""}


def test_the_tutorial_works_and_prints_what_it_shows(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv(VERBOSE, "0")
    monkeypatch.setenv("COLUMNS", "100")
    (study,) = blocks("tutorial.md", "yaml")
    for typed, shown in sessions((REPOSITORY / "docs/tutorial.md").read_text()):
        done = subprocess.run(typed, shell=True, cwd=tmp_path, stdout=PIPE, stderr=STDOUT, text=True)
        assert done.returncode == 0, f"{typed}\n{done.stdout}"
        assert wording(shown) - wording(done.stdout) == set(), done.stdout
        if typed.startswith("prostaflow init"):
            (tmp_path / "study.yaml").write_text(study)
    (summary,) = read_table(tmp_path / "results/study/tables/summary.csv")
    assert float(summary["dsc_pct_mean"]) > 80
    assert (tmp_path / "results/study/report.html").exists()
    assert (tmp_path / "predicted/b00.nii.gz").exists()
