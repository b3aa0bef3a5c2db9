"""Zip and tar archives, which are not trusted."""

import shutil
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path, PureWindowsPath
from typing import IO

from prostaflow.errors import UserError

MAX_BYTES, MAX_MEMBERS = 2**36, 1_000_000


@dataclass(frozen=True)
class _Member:
    name: str
    size: int
    open: Callable[[], IO[bytes] | None] | None
    """None for a link or a device."""


def unpack(archive: Path, folder: Path) -> None:
    """Only plain files, and only into `folder`. The whole archive is judged before anything is written."""
    try:
        with zipfile.ZipFile(archive) if archive.suffix == ".zip" else tarfile.open(archive) as opened:
            members = list(islice(_members(opened), MAX_MEMBERS + 1))
            _require_safe(members)
            for member in members:
                (folder / member.name).parent.mkdir(parents=True, exist_ok=True)
                if member.open and (content := member.open()):
                    with content, (folder / member.name).open("wb") as file:
                        shutil.copyfileobj(content, file)
    except (zipfile.BadZipFile, tarfile.TarError) as error:
        raise UserError(f"{archive.name} is damaged ({error}). Download it again.") from error


def zipped_files(archive: Path) -> list[zipfile.Path]:
    """To read where they are, so that no scan is left behind in a temporary folder."""
    try:
        opened = zipfile.ZipFile(archive)
    except zipfile.BadZipFile as error:
        raise UserError(f"it is damaged ({error}). Copy it again.") from error
    members = list(_members(opened))
    _require_safe(members)
    if any(info.flag_bits & 1 for info in opened.infolist()):
        raise UserError("it has a password. Unpack it, and give the folder.")
    root = zipfile.Path(opened)
    return [root / name for name in sorted(member.name for member in members)]


def _members(opened: zipfile.ZipFile | tarfile.TarFile) -> Iterator[_Member]:
    if isinstance(opened, zipfile.ZipFile):
        files = (info for info in opened.infolist() if not info.is_dir())
        return (_Member(info.filename, info.file_size, partial(opened.open, info)) for info in files)
    return (
        _Member(info.name, info.size, partial(opened.extractfile, info) if info.isfile() else None)
        for info in opened
        if not info.isdir()
    )


def _require_safe(members: list[_Member]) -> None:
    if len(members) > MAX_MEMBERS or sum(member.size for member in members) > MAX_BYTES:
        raise UserError(f"the archive is past the limit of {MAX_MEMBERS:,} files or {MAX_BYTES / 2**30:g} GiB.")
    for member in members:
        path = PureWindowsPath(member.name)  # which knows both kinds of separator
        if member.open is None or path.anchor or ".." in path.parts:
            raise UserError("a file in the archive is a link, or lies outside it. Nothing was unpacked.")
