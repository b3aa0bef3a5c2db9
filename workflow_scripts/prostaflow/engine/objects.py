"""Read-only files named by their SHA-256, verified whenever they are read."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from prostaflow.engine.files import digest_file, rename, replacing, unique_sibling


class Objects:
    def __init__(self, root: Path) -> None:
        self._root = root

    def path(self, digest: str) -> Path:
        return self._root / "objects" / digest[:2] / digest

    def add(self, file: Path, digest: str) -> None:
        """Move `file`, which must be on the store's file system, into the store."""
        if not self.holds(digest):
            with file.open("rb") as content:
                os.fsync(content.fileno())
            file.chmod(file.stat().st_mode & ~0o222)
            self.path(digest).parent.mkdir(parents=True, exist_ok=True)
            rename(file, self.path(digest))

    def holds(self, digest: str) -> bool:
        """Whether the object is there and intact. A damaged one is set aside."""
        try:
            if digest_file(self.path(digest)) == digest:
                return True
        except FileNotFoundError:
            return False
        aside = unique_sibling(self._root / "damaged" / digest)
        aside.parent.mkdir(exist_ok=True)
        with suppress(FileNotFoundError):  # another process found it too
            os.replace(self.path(digest), aside.with_name(aside.name.lstrip(".")))
        return False

    def link_out(self, digest: str, destination: Path) -> None:
        """A second name for the read-only object; a copy if that is on another file system, or another user's."""
        try:
            with replacing(destination) as draft:
                draft.hardlink_to(self.path(digest))
        except OSError:
            self.copy_out(digest, destination)

    def copy_out(self, digest: str, destination: Path) -> None:
        """A writable copy: a link would let an edit of the result reach the store."""
        with replacing(destination) as draft:
            shutil.copyfile(self.path(digest), draft)
            if digest_file(draft) != digest:
                raise OSError(f"the copy of {self.path(digest)} at {destination} came out different")
