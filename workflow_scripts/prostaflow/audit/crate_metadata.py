"""ro-crate-metadata.json: what a crate is, its licence, and each file's format and size."""

import re
from pathlib import Path

from rocrate.model import ContextEntity
from rocrate.rocrate import ROCrate

from prostaflow.audit.crate import MANIFEST, manifest_bytes
from prostaflow.errors import UserError

_FORMATS = {
    ".csv": "text/csv",
    ".json": "application/json",
    ".md": "text/markdown",
    ".py": "text/x-python",
    ".tex": "application/x-tex",
    ".txt": "text/plain",
    ".yaml": "application/yaml",
}
_FOR_REVIEW = "All rights reserved. It may be read, checked and run again to review the study."


def write_metadata(name: str, licence: str | None, folder: Path) -> None:
    """Before the manifest, which covers it."""
    crate = ROCrate()
    crate.name = name
    crate.description = (
        "A prostaflow study without its scans. Case ids, patient ids and paths are pseudonyms. "
        f"`prostaflow verify` checks it against {MANIFEST}, and `prostaflow reproduce` runs it again."
    )
    about = {"@type": "CreativeWork", "name": licence or "For review only", "description": licence or _FOR_REVIEW}
    crate.license = crate.add(ContextEntity(crate, _address(licence) if licence else "#licence", about))
    files = (path for path in sorted(folder.rglob("*")) if path.is_file())
    sizes = {path.relative_to(folder).as_posix(): path.stat().st_size for path in files}
    for file, size in (sizes | {MANIFEST: manifest_bytes([*sizes, crate.metadata.id])}).items():
        kind = _FORMATS.get(Path(file).suffix, "application/octet-stream")
        crate.add_file(folder / file, file, properties={"encodingFormat": kind, "contentSize": str(size)})
    crate.metadata.write(folder)


def _address(licence: str) -> str:
    if re.fullmatch(r"[A-Za-z0-9.+-]+", licence):
        return f"https://spdx.org/licenses/{licence}"
    if not re.fullmatch(r"https?://\S+", licence):
        raise UserError(f"--license: {licence!r} is neither an SPDX name, such as CC-BY-4.0, nor an address.")
    return licence
