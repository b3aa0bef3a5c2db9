"""Among a study's results, only what it wrote and the store can give back may go. All else is set aside."""

import os
from collections.abc import Iterable
from pathlib import Path

from prostaflow.engine.files import digest_file, files_at, is_draft
from prostaflow.engine.objects import Objects
from prostaflow.engine.paths import WorkPaths
from prostaflow.engine.receipts import Receipt, receipted_jobs
from prostaflow.engine.set_aside import set_aside

_FOLDER_MARK = ".snakemake_timestamp"
_ARRAY_SUFFIXES = (".npy", ".safetensors")
_WHY = "you changed or added them, or the store cannot give them back"


class Keeper:
    def __init__(self, paths: WorkPaths, store: str) -> None:
        self._paths, self._root, self._objects = paths, Path(paths.root), Objects(Path(store))

    def make_way(self, output: str, receipt: Receipt | None = None) -> None:
        """Before a file or folder is deleted or replaced. `receipt` is that of the job that last wrote it."""
        path = Path(output)
        if path.is_relative_to(self._root) and not path.is_relative_to(self._paths.receipts):
            self._set_aside_foreign(files_at(path), receipt)

    def place(self, digest: str, output: str) -> None:
        """The arrays that only pass between steps take most of a study's room, so they share the store's bytes."""
        self.make_way(output)
        path = Path(output)
        if path.is_relative_to(self._root / "work") and path.suffix in _ARRAY_SUFFIXES:
            self._objects.link_out(digest, path)
        else:
            self._objects.copy_out(digest, path)

    def withdraw(self, job: str) -> None:
        """Remove a job's results and its receipt, lest they pass for current."""
        path = Path(self._paths.receipt(job))
        if receipt := Receipt.read(path):
            outputs = [Path(os.path.normpath(output)) for output in receipt.outputs]
            present = [each for each in outputs if each.is_relative_to(self._root) and os.path.lexists(each)]
            self._set_aside_foreign(present, receipt)
            for output in present:
                self.remove(output)
        self.remove(path)

    def withdraw_all_but(self, kept_jobs: Iterable[str]) -> None:
        for job in sorted(receipted_jobs(self._paths).difference(kept_jobs)):
            self.withdraw(job)

    def _set_aside_foreign(self, files: Iterable[Path], receipt: Receipt | None) -> None:
        foreign = [file for file in files if not self._is_ours(file, receipt)]
        set_aside(foreign, self._root, Path(self._paths.set_aside), _WHY)

    def _is_ours(self, file: Path, receipt: Receipt | None) -> bool:
        if file.name == _FOLDER_MARK or is_draft(file):
            return True
        if file.is_symlink() or not file.is_file():
            return False
        digest = digest_file(file)
        # A job that did not finish has no receipt, and its files are known by their bytes alone.
        is_as_written = receipt is None or receipt.outputs.get(file.as_posix()) == digest
        return is_as_written and self._objects.path(digest).exists()

    def remove(self, path: Path) -> None:
        """With the folders that this leaves empty."""
        path.unlink(missing_ok=True)
        for folder in path.parents:
            if folder == self._root or folder.is_symlink() or not folder.is_dir():
                break
            if set(os.listdir(folder)) - {_FOLDER_MARK}:
                break
            (folder / _FOLDER_MARK).unlink(missing_ok=True)
            folder.rmdir()
