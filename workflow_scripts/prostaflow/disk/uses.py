"""The keys and digests that the studies of one store still use. In doubt, they use it."""

import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from prostaflow.disk.lineage import Lineage, Node
from prostaflow.engine.claims import WHERE, claims_folder, every_claim, read_claim, running_mark
from prostaflow.engine.files import digest_file, files_in, read_json
from prostaflow.engine.locks import is_running
from prostaflow.engine.receipts import receipts_of
from prostaflow.engine.staleness import Results
from prostaflow.pipeline.kept_trainings import KeptTrainings
from prostaflow.steps import convert, prepare, train
from prostaflow.study.paths import ResultPaths

DAY_S = 24 * 3600
# Work that has shown no sign of life for this long was killed.
LONGEST_JOB_S = 14 * DAY_S
_LEARNED_THROUGH = (train.STEP.name, prepare.STEP.name, convert.STEP.name)


@dataclass(frozen=True)
class OwnUse:
    """What a named study's results rest on, and its claims that may go in exchange for one of that."""

    paths: ResultPaths
    names: set[str]
    outdated_claims: list[Path]
    doubt: str | None
    """Why it gives up nothing."""


def own_use(store: Path, paths: ResultPaths, age_s: float, renew: Callable[[], None]) -> OwnUse:
    if not Path(paths.root).is_dir():
        return OwnUse(paths, set(), [], f"{paths.root} is not in this folder")
    # Before the receipts are read, as a job writes its receipt before it ends.
    folder = claims_folder(store, paths)
    outdated = [file for file in every_claim(store) if file.parent == folder and _is_outdated(file, age_s)]
    was_running, receipts = is_running(paths), receipts_of(paths)
    names = {entry.key for receipt in filter(None, receipts.values()) for entry in receipt.entries}
    names.update(key for key, _ in KeptTrainings(Results(paths, str(store))).kept.values())
    # `check` and a job that was stopped leave files with no receipt, which are known as ours by their objects.
    described = {path for receipt in filter(None, receipts.values()) for path in receipt.outputs}
    described.update(map(paths.receipt, receipts))
    for file in [] if was_running else files_in(Path(paths.root)):
        renew()
        if str(file) not in described and file.is_file():
            with suppress(FileNotFoundError):
                names.add(digest_file(file))
    if was_running or is_running(paths):
        return OwnUse(paths, names, [], "it is running")
    if damaged := [job for job, receipt in receipts.items() if receipt is None]:
        return OwnUse(paths, names, [], f"{paths.receipt(damaged[0])} cannot be read")
    return OwnUse(paths, names, outdated, None)


def other_studies(store: Path, named: Sequence[ResultPaths]) -> dict[Path, str]:
    """Each one's folder of claims, and where its results were when it first ran."""
    own = {claims_folder(store, paths) for paths in named if Path(paths.root).is_dir()}
    folders = sorted({file.parent for file in every_claim(store)} - own)
    return {folder: read_json(folder / WHERE) or "unknown" for folder in folders}


def claimed(files: Iterable[Path]) -> set[str]:
    return {name for file in files for name in read_claim(file)}


def with_their_sources(kept: Iterable[Node], lineage: Lineage) -> set[Node]:
    """Records are traced back to scans: to erase a patient, and to learn whom a model in `start_from` has seen."""
    found = set(kept)
    waiting = list(found)
    while waiting:
        node = waiting.pop()
        for role, digest in node.inputs.items():
            makers = lineage.origins(digest)
            needed = set(makers) if found.isdisjoint(makers) else set()
            if role == "first weights":
                needed |= _learned_from(digest, lineage)
            waiting += needed - found
            found |= needed
    return found


def _learned_from(weights: str, lineage: Lineage) -> set[Node]:
    """Every record that `methods/provenance.py` may follow."""
    found: set[Node] = set()
    waiting = [weights]
    while waiting:
        for node in lineage.makers[waiting.pop()]:
            if node.step in _LEARNED_THROUGH and node not in found:
                found.add(node)
                waiting += node.inputs.values()
    return found


def _is_outdated(claim: Path, age_s: float) -> bool:
    least_s = max(age_s, LONGEST_JOB_S) if running_mark(claim).exists() else age_s
    return time.time() - claim.stat().st_mtime >= least_s
