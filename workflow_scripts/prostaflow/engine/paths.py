"""The paths of a study's bookkeeping. They are text, so that rules can pass wildcards."""

from dataclasses import dataclass

PLAN_FOLDER = ".snakemake/prostaflow"
# Set in the environment by `run --keep-trained`.
KEEP_TRAINED = "PROSTAFLOW_KEEP_TRAINED"


@dataclass(frozen=True)
class WorkPaths:
    """`job` is a rule's name followed by its wildcards."""

    study: str
    results: str = "results"

    @property
    def root(self) -> str:
        return f"{self.results}/{self.study}"

    @property
    def receipts(self) -> str:
        return f"{self.root}/receipts"

    @property
    def set_aside(self) -> str:
        return f"set-aside/{self.study}"

    def receipt(self, job: str) -> str:
        return f"{self.receipts}/{job}.json"

    def log(self, job: str) -> str:
        return f"logs/{self.study}/{job}.log"

    def planning(self, name: str) -> str:
        """A file or folder that only runs read, and that may be deleted between them."""
        return f"{PLAN_FOLDER}/{self.study}/{name}"

    def lookup(self, job: str) -> str:
        return self.planning(f"look-ups/{job}.json")

    def measured(self, has_gpu: bool) -> str:
        return self.planning(f"doctor/{'gpu' if has_gpu else 'cpu'}-seconds.json")
