"""Every path that a study writes. They are text, so that rules can pass wildcards."""

import re
from dataclasses import dataclass
from functools import cache

DEFAULT_STORE = ".store"
PLAN_FOLDER = ".snakemake/prostaflow"
FINAL_JOBS = ("aggregate", "paper", "report")
GLAND_STAGE = "@gland"
# In place of a study's name, for a `doctor` that is given none. No study can be called so.
NO_STUDY = "+doctor"
TABLES = ("cases.csv", "summary.csv", "summary.md", "summary.tex", "cases.tex")
STATISTICS_TABLES = ("intervals.csv", "comparisons.csv", "ranks.csv")
REPORT_FIGURES = ("heat_map", "distributions", "volumes", "learning_curves")
FIGURE_FILES = ("figure3.png", "figure3.pdf")
_PAPER_TABLES: dict[str | None, tuple[str, ...]] = {
    "rundo2019": ("table1", "table1_slices", "comparison"),
    "znet2019": ("table2", "table3", "promise12", "comparison"),
}


def paper_table_files(paper: str | None) -> list[str]:
    return [f"{stem}.{suffix}" for stem in _PAPER_TABLES.get(paper, ()) for suffix in ("csv", "md", "tex")]


@cache
def case_folder(case: str) -> str:
    """A case id as one file name. What a file system would misread is written as %XX."""
    return re.sub(r'^\.|[\x00-\x1f/\\%<>:"|?*]|[. ]$', lambda match: f"%{ord(match[0]):02X}", case)


@dataclass(frozen=True)
class ResultPaths:
    """`run` is MODEL/SETUP/foldK, and `job` is a rule's name followed by its wildcards."""

    study: str
    results: str = "results"

    @property
    def root(self) -> str:
        return f"{self.results}/{self.study}"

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
    def set_aside(self) -> str:
        return f"set-aside/{self.study}"

    @property
    def schedulers(self) -> str:
        return f"{PLAN_FOLDER}/{self.study}/schedulers"

    @property
    def check(self) -> str:
        return f"{self.root}/check"

    def checked(self, name: str) -> str:
        return f"{self.check}/{name}"

    @property
    def tables(self) -> str:
        return f"{self.root}/tables"

    @property
    def receipts(self) -> str:
        return f"{self.root}/receipts"

    @property
    def digest_cache(self) -> str:
        return f"{PLAN_FOLDER}/{self.study}/digests.json"

    def table(self, name: str) -> str:
        return f"{self.tables}/{name}"

    def figure(self, name: str) -> str:
        return f"{self.root}/figures/{name}"

    def phantoms(self, cohort: str) -> str:
        return f"{self.root}/phantoms/{cohort}"

    def cohort(self, cohort: str) -> str:
        return f"{self.root}/cohorts/{cohort}"

    def converted(self, cohort: str, case: str, name: str) -> str:
        return f"{self.cohort(cohort)}/{case_folder(case)}/{name}"

    def fitted(self, preparation: str) -> str:
        return f"{self.root}/work/fitted/{preparation}.json"

    def prepared_cohort(self, preparation: str, cohort: str) -> str:
        return f"{self.root}/work/prepared/{preparation}/{cohort}"

    def prepared(self, preparation: str, cohort: str, case: str, name: str) -> str:
        return f"{self.prepared_cohort(preparation, cohort)}/{case_folder(case)}/{name}"

    def run(self, run: str) -> str:
        return f"{self.root}/runs/{run}"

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

    def probabilities(self, run: str) -> str:
        return f"{self.root}/work/probabilities/{run}"

    def probability(self, run: str, cohort: str, case: str) -> str:
        return f"{self.probabilities(run)}/{cohort}/{case_folder(case)}.npy"

    def predictions(self, run: str) -> str:
        return f"{self.run(run)}/predictions"

    def prediction(self, run: str, cohort: str, case: str) -> str:
        return f"{self.predictions(run)}/{cohort}/{case_folder(case)}.nii.gz"

    def scores(self, run: str) -> str:
        return f"{self.run(run)}/scores.csv"

    def receipt(self, job: str) -> str:
        return f"{self.receipts}/{job}.json"

    def ticket(self, digest: str) -> str:
        return f"{PLAN_FOLDER}/{self.study}/tickets/{digest}.json"

    def lookup(self, job: str) -> str:
        return f"{PLAN_FOLDER}/{self.study}/look-ups/{job}.json"

    def doctors_order(self, backend: str) -> str:
        return f"{PLAN_FOLDER}/{self.study}/doctor/orders/{backend}.json"

    def doctors_finding(self, backend: str) -> str:
        return f"{PLAN_FOLDER}/{self.study}/doctor/findings/{backend}.json"

    @property
    def cluster_rates(self) -> str:
        return f"{PLAN_FOLDER}/{self.study}/doctor/on-cluster"

    def plan(self, digest: str) -> str:
        return f"{PLAN_FOLDER}/{self.study}/plans/{digest}.json"

    def log(self, job: str) -> str:
        return f"logs/{self.study}/{job}.log"
