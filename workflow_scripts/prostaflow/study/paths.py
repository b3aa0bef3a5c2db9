"""Every path that a study writes. They are text, so that rules can pass wildcards."""

import os
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from prostaflow.engine.paths import WorkPaths
from prostaflow.study.runs import RunId

DEFAULT_STORE = ".store"
# In place of a study's name, for a `doctor` that is given none. No study can be called so.
NO_STUDY = "+doctor"
TABLES = ("cases.csv", "summary.csv", "agreement.csv", "summary.md", "summary.tex", "cases.tex")
SUBGROUPS = "subgroups.csv"


def resolve_path(folder: Path, typed: str) -> str:
    """Relative to the working folder if within it, so that the folder can move with its data and results."""
    path = os.path.join(folder, os.path.expanduser(typed.replace("\\", "/")))  # Windows writes backslashes
    return path.removeprefix(os.getcwd() + os.sep)


def store_path(folder: Path, typed: str | None) -> str:
    return resolve_path(folder, typed) if typed else DEFAULT_STORE


@cache
def case_folder(case: str) -> str:
    """A case id as one file name. What a file system would misread is written as %XX."""
    return re.sub(r'^\.|[\x00-\x1f/\\%<>:"|?*]|[. ]$', lambda match: f"%{ord(match[0]):02X}", case)


@dataclass(frozen=True)
class ResultPaths(WorkPaths):
    @property
    def splits(self) -> str:
        return f"{self.root}/splits.csv"

    @property
    def report(self) -> str:
        return f"{self.root}/report.html"

    @property
    def methods(self) -> str:
        return f"{self.root}/methods.txt"

    @property
    def kept_out(self) -> str:
        return f"{self.root}/work/kept_out.json"

    @property
    def patients(self) -> str:
        return f"{self.root}/work/patients.json"

    @property
    def owner(self) -> str:
        return f"{self.root}/.study-file.json"

    @property
    def check(self) -> str:
        return f"{self.root}/check"

    def checked(self, name: str) -> str:
        return f"{self.check}/{name}"

    def tables(self) -> str:
        return f"{self.root}/tables"

    def table(self, name: str) -> str:
        return f"{self.root}/tables/{name}"

    def figure(self, name: str) -> str:
        return f"{self.root}/figures/{name}"

    def phantoms(self, cohort: str) -> str:
        return f"{self.root}/phantoms/{cohort}"

    def cohort(self, cohort: str) -> str:
        return f"{self.root}/cohorts/{cohort}"

    def converted(self, cohort: str, case: str, name: str) -> str:
        return f"{self.cohort(cohort)}/{case_folder(case)}/{name}"

    def channels(self, cohort: str) -> str:
        return f"{self.root}/channels/{cohort}"

    def channel(self, cohort: str, case: str, name: str) -> str:
        return f"{self.channels(cohort)}/{case_folder(case)}/{name}.nii.gz"

    def fitted(self, preparation: str) -> str:
        return f"{self.root}/work/fitted/{preparation}.json"

    def prepared_cohort(self, preparation: str, cohort: str) -> str:
        return f"{self.root}/work/prepared/{preparation}/{cohort}"

    def prepared(self, preparation: str, cohort: str, case: str, name: str) -> str:
        return f"{self.prepared_cohort(preparation, cohort)}/{case_folder(case)}/{name}"

    @property
    def runs(self) -> str:
        return f"{self.root}/runs"

    def run(self, run: RunId) -> str:
        return f"{self.runs}/{run.name}"

    def pretrained(self, model: str) -> str:
        return f"{self.root}/pretrained/{model}"

    def model(self, folder: str) -> str:
        """`folder` is a run's or a pre-training's, here and in the next three."""
        return f"{folder}/model"

    def model_file(self, folder: str, name: str) -> str:
        return f"{self.model(folder)}/{name}"

    def history(self, folder: str) -> str:
        return f"{folder}/history.csv"

    def environment(self, folder: str) -> str:
        return f"{folder}/environment.json"

    def probabilities(self, run: RunId) -> str:
        return f"{self.root}/work/probabilities/{run.name}"

    def probability(self, run: RunId, cohort: str, case: str) -> str:
        return f"{self.probabilities(run)}/{cohort}/{case_folder(case)}.npy"

    def predictions(self, run: RunId) -> str:
        return f"{self.run(run)}/predictions"

    def prediction(self, run: RunId, cohort: str, case: str) -> str:
        return f"{self.predictions(run)}/{cohort}/{case_folder(case)}.nii.gz"

    def scores(self, run: RunId) -> str:
        return f"{self.run(run)}/scores.csv"

    def doctors_order(self, backend: str) -> str:
        return self.planning(f"doctor/orders/{backend}.json")

    def doctors_finding(self, backend: str) -> str:
        return self.planning(f"doctor/findings/{backend}.json")
