"""Finding and removing what no study uses."""

import os
import shutil
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from prostaflow.disk.lineage import Lineage, Node, outputs_of
from prostaflow.disk.uses import DAY_S, LONGEST_JOB_S, OwnUse, claimed, own_use, with_their_sources
from prostaflow.engine.claims import every_claim, running_mark, write_claim
from prostaflow.engine.files import children, files_at
from prostaflow.engine.store import Store
from prostaflow.study.paths import ResultPaths


@dataclass(frozen=True)
class Garbage:
    store: Path
    by_kind: dict[str, list[Path]]
    """Files and folders, in the order in which they may go."""
    uses: list[OwnUse]
    untracked_bytes: int
    """Of what stays only because release 0.1.0 stored it."""
    found_at: float = field(default_factory=time.time)

    def remove(self, renew: Callable[[], None]) -> list[Path]:
        """Give what was not ours to remove. Call it within the announcement in which it was found."""
        for use in (use for use in self.uses if use.outdated_claims):
            current = write_claim(self.store, use.paths, use.names)
            for claim in set(use.outdated_claims) - {current}:
                claim.unlink()
                running_mark(claim).unlink(missing_ok=True)
        refused = []
        for path in (path for paths in self.by_kind.values() for path in paths):
            renew()
            try:
                with suppress(FileNotFoundError):
                    if path.lstat().st_ctime <= self.found_at:  # a run may have written a ticket again
                        remove(path)
            except PermissionError:
                refused.append(path)
        return refused


def find_garbage(root: Path, named: Sequence[ResultPaths], age_s: float, renew: Callable[[], None]) -> Garbage:
    store, uses = Store(root), [own_use(root, paths, age_s, renew) for paths in named]
    used = claimed(set(every_claim(root)).difference(*(use.outdated_claims for use in uses)))
    used.update(*(use.names for use in uses))
    lineage = Lineage(renewing(store.records.every_or_fail(), renew))
    # A key's generations stay or go together.
    untracked = {node.key for node in renewing(lineage.nodes, renew) if not store.records.is_tracked(node.record)}
    recent = {node.key for node in renewing(lineage.nodes, renew) if not _is_old(store.records.folder(node.key), age_s)}
    kept = _kept(lineage, used | recent | untracked)
    objects = used | outputs_of(kept)
    unused = [node for node in lineage.nodes if node not in kept]

    def old(paths: Iterable[Path], least_s: float) -> list[Path]:
        """Jobs of release 0.1.0 claim nothing, so what may be their work in progress has to be older."""
        return [path for path in renewing(paths, renew) if _is_old(path, max(age_s, least_s))]

    def unclaimed(folder: str) -> list[Path]:
        return [path for path in children(root / folder) if path.stem not in used]

    made = outputs_of(unused)
    loose = [path for group in children(root / "objects") for path in children(group) if path.name not in objects]
    by_kind = {
        "records": list(dict.fromkeys(store.records.folder(node.key) for node in unused)),
        "stored files": [path for path in loose if path.name in made or old([path], DAY_S)],
        "checkpoints": old(unclaimed("checkpoints"), DAY_S),
        "remembered failures": old(unclaimed("failures"), DAY_S),
        "scratch and damaged files": old(children(root / "scratch"), LONGEST_JOB_S)
        + old(children(root / "damaged"), 0),
        "tickets and plans": [path for use in uses if not use.doubt for path in _old_plans(use.paths, age_s)],
    }
    only_untracked = outputs_of(kept) - outputs_of(_kept(lineage, used | (recent - untracked)))
    return Garbage(root, by_kind, uses, size_bytes(map(store.objects.path, only_untracked)))


def size_bytes(paths: Iterable[Path]) -> int:
    total = 0
    for file in (file for path in paths for file in files_at(path)):
        with suppress(FileNotFoundError):
            total += file.lstat().st_size
    return total


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def renewing[Item](items: Iterable[Item], renew: Callable[[], None]) -> Iterator[Item]:
    for item in items:
        renew()
        yield item


def _kept(lineage: Lineage, keys: set[str]) -> set[Node]:
    while True:
        kept = with_their_sources((node for node in lineage.nodes if node.key in keys), lineage)
        if keys >= (its_keys := {node.key for node in kept}):
            return kept
        keys = keys | its_keys


def _is_old(path: Path, age_s: float) -> bool:
    """With all that is in it. What a job removes meanwhile is not."""
    try:
        return time.time() - max(each.lstat().st_mtime for each in (path, *files_at(path))) >= age_s
    except FileNotFoundError:
        return False


def _old_plans(paths: ResultPaths, age_s: float) -> list[Path]:
    """Those before the last that was made, and their tickets. A ticket's mtime is set back, and its ctime cannot be."""
    plans = [path for path in children(Path(paths.planning("plans"))) if path.suffixes == [".json"]]
    if not plans:
        return []
    last = max(plans, key=os.path.getctime)
    named, before = last.read_text(), min(os.path.getctime(last), time.time() - age_s)
    files = (file for folder in ("plans", "tickets") for file in children(Path(paths.planning(folder))))
    return [
        file
        for file in files
        if file.name not in named and not file.name.startswith((last.stem, ".")) and os.path.getctime(file) < before
    ]
