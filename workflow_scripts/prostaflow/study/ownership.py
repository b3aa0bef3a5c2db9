"""Which study file a folder of results belongs to, so that another with the same `name` cannot replace them."""

import os
from pathlib import Path

from prostaflow.engine.files import read_json, write_json
from prostaflow.errors import UserError
from prostaflow.study.paths import ResultPaths
from prostaflow.study.yaml_text import read_yaml


def require_own_results(study_file: Path, paths: ResultPaths) -> None:
    """A file that has since been moved, deleted or given another name owns nothing."""
    owner = read_json(Path(paths.owner))
    if owner and not _is_same_file(owner["file"], study_file) and _name_in(Path(owner["file"])) == owner["name"]:
        raise UserError(
            f"{study_file}: name: {paths.root} holds the results of {owner['file']}, which this study would replace. "
            f"Give it another `name`; the store still spares it any work that the two share. "
            f"To hand the folder over, delete {paths.owner}."
        )


def claim_results(study_file: Path, paths: ResultPaths) -> None:
    require_own_results(study_file, paths)
    # Relative where it can be, so that the working folder can move. `name` may be overridden with --config.
    file = os.path.realpath(study_file).removeprefix(os.getcwd() + os.sep)
    owner = {"file": file, "name": _name_in(study_file)}
    if read_json(Path(paths.owner)) != owner:
        write_json(Path(paths.owner), owner)


def _is_same_file(first: str, second: Path) -> bool:
    return os.path.exists(first) and os.path.samefile(first, second)


def _name_in(study_file: Path) -> object:
    """A file that is being edited, and cannot be read, has no name."""
    try:
        return read_yaml(study_file).get("name", "")
    except UserError:
        return None
