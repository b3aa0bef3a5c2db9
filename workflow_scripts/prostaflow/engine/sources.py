"""Which files an input consists of. Keys and readers both ask here, so a reader sees nothing that its key misses."""

import os
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

from prostaflow.engine.files import digest_json
from prostaflow.errors import UserError

METAIMAGE_SUFFIXES = (".mhd", ".mha")
NRRD_SUFFIXES = (".nrrd", ".nhdr")
# NIfTI and Analyze in two files.
_OTHER_OF_PAIR = {".hdr": ".img", ".img": ".hdr", ".HDR": ".IMG", ".IMG": ".HDR"}
_OTHER_OF_PAIR |= {".hdr.gz": ".img.gz", ".img.gz": ".hdr.gz"}
MAX_FILES = 100_000
_MAX_HEADER_LINES = 10_000


def require_utf8(path: str | Path) -> None:
    """For where a path must be text: in a table, for ITK and for Snakemake. Old archives hold names in Latin-1."""
    if (shown := os.fsencode(path).decode(errors="backslashreplace")) != str(path):
        raise UserError(f"the path {shown} is not UTF-8 text. Rename the folder or file, by hand or with `convmv`.")


def files_below(folder: str, limit: int = MAX_FILES, follow_links: bool = False) -> list[str]:
    files = sorted(islice(_walk(folder, follow_links), limit + 1))
    if len(files) > limit:
        raise UserError(f"{folder} holds more than the limit of {limit:,} files. Give a folder further down.")
    # Reading a pipe or a device may never end.
    return [file for file in files if os.path.isfile(file)]


def _walk(folder: str, follow_links: bool) -> Iterator[str]:
    """Each folder once, and by its own name if it also has a link's."""
    waiting, seen = [folder], set()
    while waiting:
        for parent, folders, names in os.walk(waiting.pop(0)):
            if (real := os.path.realpath(parent)) in seen:
                folders.clear()
                continue
            seen.add(real)
            yield from (os.path.join(parent, name) for name in names)
            if follow_links:
                links = filter(os.path.islink, (os.path.join(parent, name) for name in sorted(folders)))
                waiting += [link for link in links if not Path(real).is_relative_to(os.path.realpath(link))]


def other_of_pair(path: str) -> str | None:
    """The name of a .hdr file's .img, or the other way round."""
    return next((path.removesuffix(end) + other for end, other in _OTHER_OF_PAIR.items() if path.endswith(end)), None)


def source_files(path: str) -> list[str]:
    """Every file below a folder; a header and its data file; or the one file."""
    if os.path.isdir(path):
        return files_below(path)
    if path.lower().endswith(METAIMAGE_SUFFIXES + NRRD_SUFFIXES):
        fields, _ = read_text_header(Path(path))
        data = detached_data(Path(path), fields)
        if data and data.is_file():
            return [path, str(data)]
    if (other := other_of_pair(path)) and os.path.isfile(other):
        return [path, other]
    return [path]


def digest_parts(
    path: str, digest_file: Callable[[str], str], list_files: Callable[[str], list[str]] = source_files
) -> list[str]:
    """Of each file in a folder, or of a header and its data, whatever their names."""
    return sorted(map(digest_file, list_files(path)))


def joined_digest(parts: list[str]) -> str:
    return parts[0] if len(parts) == 1 else digest_json(parts)


def megabytes(path: str) -> float:
    return sum(map(os.path.getsize, source_files(path))) / 1e6


def read_text_header(path: Path) -> tuple[dict[str, str], int]:
    """A MetaImage or NRRD header's fields, and its length in bytes. Names are lower case, without spaces."""
    is_nrrd = path.suffix.lower() in NRRD_SUFFIXES
    fields = {}
    with path.open("rb") as file:
        for line in islice(file, _MAX_HEADER_LINES):
            name, _, value = os.fsdecode(line).partition(":" if is_nrrd else "=")
            name = "".join(name.lower().split())
            if is_nrrd and not name:
                break
            if not value.startswith("="):  # NRRD's `key:=value` pairs are free text, not fields
                fields[name] = value.strip()
            if name == "elementdatafile":
                break
        return fields, file.tell()


def detached_data(header: Path, fields: dict[str, str]) -> Path | None:
    """The data file that a header names; None where the voxels follow the header."""
    name = fields.get("elementdatafile") or fields.get("datafile")
    return None if name is None or name.upper() == "LOCAL" else header.parent / name


def require_data_file(header: Path, fields: dict[str, str]) -> Path | None:
    data = detached_data(header, fields)
    if data and (data.name.upper().startswith("LIST") or "%" in data.name):
        raise UserError("its voxels are spread over several files, which is not supported. Save it as one file.")
    if data and not data.is_file():
        raise UserError(f"its data file {data} is missing. Put it there, or correct its name in the header.")
    return data
