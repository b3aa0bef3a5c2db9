"""Which files a scan consists of. Keys and readers both ask here, so a reader sees nothing that its key misses."""

import os
from itertools import islice
from pathlib import Path

from prostaflow.errors import UserError

METAIMAGE_SUFFIXES = (".mhd", ".mha")
NRRD_SUFFIXES = (".nrrd", ".nhdr")
_MAX_HEADER_LINES = 10_000


def source_files(path: str) -> list[str]:
    """Every file below a folder; a header and its data file; or the one file."""
    if os.path.isdir(path):
        return sorted(os.path.join(folder, name) for folder, _, names in os.walk(path) for name in names)
    if path.lower().endswith(METAIMAGE_SUFFIXES + NRRD_SUFFIXES):
        fields, _ = read_text_header(Path(path))
        data = detached_data(Path(path), fields)
        if data and data.is_file():
            return [path, str(data)]
    return [path]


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
