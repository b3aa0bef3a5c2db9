"""Digests, and writes that are whole or absent."""

import hashlib
import json
import os
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from prostaflow.engine.typed import Json

__keyed__ = False


def digest_file(path: str | Path) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def digest_json(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def children(folder: Path) -> list[Path]:
    """None if it is absent. Unlike `glob`, it does not pass over a folder that cannot be read."""
    try:
        return sorted(folder.iterdir())
    except (FileNotFoundError, NotADirectoryError):
        return []


def files_at(path: Path) -> list[Path]:
    """A link counts as a file, and is not followed."""
    if path.is_symlink() or not path.is_dir():
        return [path] if os.path.lexists(path) else []
    return files_in(path)


def files_in(folder: Path) -> list[Path]:
    """As `files_at`, but the folder itself may be a link."""
    return [file for child in children(folder) for file in files_at(child)]


def unique_sibling(path: Path) -> Path:
    # Not tempfile, whose files ignore the umask: a store may be shared.
    return path.with_name(f".{path.name[:40]}.{uuid.uuid4().hex}{path.suffix}")


def is_draft(path: Path) -> bool:
    """A name that `unique_sibling` gave, which a killed process may have left."""
    return bool(re.fullmatch(r"\..*\.[0-9a-f]{32}(\.\w+)?", path.name))


def rename(source: Path, destination: Path) -> None:
    """On NFS a rename whose answer is lost is sent again, and then fails because it has succeeded."""
    try:
        os.replace(source, destination)
    except OSError:
        if os.path.lexists(source) or not os.path.lexists(destination):
            raise


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a draft to write, which takes the place of `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = unique_sibling(path)
    try:
        yield draft
        draft.stat()  # a draft that was never written must not pass for one that has been renamed
        rename(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def write_json(path: Path, value: Any, indent: int | None = None) -> None:
    with replacing(path) as draft:
        draft.write_text(json.dumps(value, indent=indent) + "\n")


def read_json(path: Path) -> Any:
    """None where the file is missing or damaged."""
    try:
        return json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):
        return None


def sealed(content: Json) -> Json:
    return content | {"checksum": digest_json(content)}


def read_sealed(path: Path) -> Json | None:
    """None where the file is missing, or is not what `sealed` made."""
    stored = read_json(path)
    return stored if isinstance(stored, dict) and stored.pop("checksum", None) == digest_json(stored) else None
