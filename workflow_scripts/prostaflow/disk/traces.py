"""Where one person appears beside the store: in a study's results, its set-aside files, its logs and its plans."""

import json
import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from prostaflow.disk.derived import Derived
from prostaflow.disk.person import KnownCases
from prostaflow.engine.chain import Chain, Link
from prostaflow.engine.files import children, digest_file, files_in, is_draft
from prostaflow.engine.keeping import Keeper
from prostaflow.engine.receipts import receipts_of
from prostaflow.study.paths import ResultPaths, case_folder
from prostaflow.study.study import StudyData

# Below a study's results. The first two are followed by a cohort and a case.
_FOLDERS_OF_CASES = r"(cohorts|channels|work/prepared/[^/]+)"
_FILES_OF_CASES = r"(runs/[^/]+/[^/]+/[^/]+/predictions|work/probabilities/[^/]+/[^/]+/[^/]+)"
_OF_MANY_CASES = r"[^/]+|(check|tables|figures|work)/[^/]+|runs/[^/]+/[^/]+/[^/]+/scores\.csv"
_SCHEDULERS_LOGS = (".snakemake/log", ".snakemake/slurm_logs")
_TRAINING_JOBS = ("train/", "pretrain/")


@dataclass(frozen=True)
class Traces:
    study: StudyData
    results: list[Path]
    set_aside: list[Path]
    edited: list[Path]
    """Those of the results that a user changed or added."""
    logs_and_plans: list[Path]
    jobs: list[str]
    """Those whose receipts name the person, or rest on a record that does."""
    models: list[Path]
    """The folders of those that learned from the person, and below their weights' digests."""
    weights: set[str]

    def remove(self) -> None:
        """While the store still knows which of the other files are ours."""
        paths = self.study.paths
        keeper = Keeper(paths, self.study.store)
        for file in self.results:
            keeper.remove(file)
        for file in self.set_aside + self.logs_and_plans:
            file.unlink(missing_ok=True)
        for job in self.jobs:
            if job.startswith(_TRAINING_JOBS):
                keeper.remove(Path(paths.receipt(job)))  # its model stays
            else:
                keeper.withdraw(job)


def find_traces(known: KnownCases, cases: Collection[str], derived: Derived, raw: Collection[str]) -> Traces:
    """`raw` has the real paths of the user's own files, which are never among them."""
    paths, of_cases = known.study.paths, _paths_of_cases(cases)
    receipts = receipts_of(paths)
    chain = Chain(filter(None, receipts.values()))
    links = _links_showing(chain, paths, of_cases, derived)
    showing = {link.receipt.job for link in links}
    jobs = [
        job
        for job, receipt in receipts.items()
        if not receipt or job in showing or any(of_cases.fullmatch(_below(paths, path)) for path in receipt.files)
    ]
    outputs = (os.path.normpath(path) for link in links for path in link.entry.outputs.values())
    written = {path for path in outputs if path.startswith(f"{paths.root}/")}
    if any(case.key in cases for case in known.study.cases):
        written |= {paths.splits, paths.patients, paths.kept_out}
    # A file of many cases counts whoever edited it: a table with a column added still has the person's row.
    names = written | {name for node in derived.records for name in node.outputs}
    shared_names = {Path(name).name for name in names} if cases else set()
    results = dict(_files_below(Path(paths.root)))
    aside = dict(each for folder in children(Path(paths.set_aside)) for each in _files_below(folder))
    digests = {file: digest_file(file) for file in results | aside if file.is_file()}

    def is_theirs(file: Path, below: str) -> bool:
        if os.path.realpath(file) in raw:
            return False
        if of_cases.fullmatch(below) or str(file) in written or is_draft(file) or digests.get(file) in derived.objects:
            return True
        is_shared = file.name in shared_names and bool(re.fullmatch(_OF_MANY_CASES, below))
        return is_shared and digests.get(file) not in derived.others

    # A folder among the results may be a link to another disk.
    results |= {Path(path): _below(paths, path) for path in written if os.path.lexists(path)}
    theirs = [file for file, below in (results | aside).items() if is_theirs(file, below)]
    stored = derived.objects.union(derived.others, *(each.outputs.values() for each in chain.receipts.values()))
    weights = {file: digest for file, digest in digests.items() if digest in derived.weights}
    return Traces(
        known.study,
        results=[file for file in theirs if file in results],
        set_aside=[file for file in theirs if file in aside],
        edited=[file for file in theirs if file in results and file in digests and digests[file] not in stored],
        logs_and_plans=_logs_and_plans(paths, {name for key in cases for name in known.names[key]}),
        jobs=jobs,
        models=list(dict.fromkeys(file.parent for file in weights)),
        weights=set(weights.values()),
    )


def _links_showing(chain: Chain, paths: ResultPaths, of_cases: re.Pattern[str], derived: Derived) -> set[Link]:
    """By their paths too, as erasing the person from another study has taken the records of a shared store."""
    keys, readers = {node.key for node in derived.records}, defaultdict(list)
    links = [link for link in chain.links if not link.receipt.job.startswith(("fit/", *_TRAINING_JOBS))]
    for link in links:
        for path in link.entry.inputs.values():
            readers[path].append(link)
    waiting = [
        link
        for link in links
        if link.entry.key in keys
        or any(of_cases.fullmatch(_below(paths, path)) for path in link.entry.outputs.values())
    ]
    found = set(waiting)
    for link in waiting:
        more = {reader for path in link.entry.outputs.values() for reader in readers[path]} - found
        found |= more
        waiting += more
    return found


def _paths_of_cases(cases: Iterable[str]) -> re.Pattern[str]:
    names = (re.escape(f"{cohort}/{case_folder(case)}") for cohort, case in (key.split("/", 1) for key in cases))
    case = f"({'|'.join(names) or '(?!)'})"
    return re.compile(rf"{_FOLDERS_OF_CASES}/{case}/.+|{_FILES_OF_CASES}/{case}\.(npy|nii\.gz)", re.DOTALL)


def _below(paths: ResultPaths, path: str) -> str:
    return path.removeprefix(f"{paths.root}/")


def _files_below(folder: Path) -> Iterator[tuple[Path, str]]:
    """Each with its path from there."""
    return ((file, file.relative_to(folder).as_posix()) for file in files_in(folder))


def _logs_and_plans(paths: ResultPaths, names: Collection[str]) -> list[Path]:
    if not names:
        return []
    forms = {form for name in names for each in (name, case_folder(name)) for form in (each, json.dumps(each)[1:-1])}
    named = re.compile(rf"(?<![^\W_])({'|'.join(map(re.escape, forms))})(?![^\W_])")

    def naming(folder: Path, also: str = "") -> list[Path]:
        texts = ((file, file.read_text(errors="replace")) for file, _ in _files_below(folder) if file.is_file())
        return [file for file, text in texts if also in text and named.search(text)]

    found = naming(Path(paths.log("job")).parent) + naming(Path(paths.planning("")))
    return found + [file for folder in _SCHEDULERS_LOGS for file in naming(Path(folder), also=f"{paths.root}/")]
