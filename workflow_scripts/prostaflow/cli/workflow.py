"""Starting Snakemake on a study."""

import os
import sys
from pathlib import Path

from prostaflow.errors import UserError
from prostaflow.study.yaml_text import read_yaml

_PACKAGE = Path(__file__).parents[1]
_CORE_OPTIONS = ("-c", "--cores", "-j", "--jobs", "--profile", "-e", "--executor")


def snakemake_command(study: Path, arguments: list[str]) -> list[str]:
    try:
        read_yaml(study)  # Snakemake reads the file before the Snakefile can, and explains bad YAML poorly
    except UserError as error:
        raise UserError(f"{study}: {error}") from error
    # A wheel holds the workflow inside the package; a checkout has it at its root.
    snakefile = next(
        path for path in (_PACKAGE / "workflow/Snakefile", _PACKAGE.parents[1] / "Snakefile") if path.exists()
    )
    # These come first so that the user's own win, and end on a flag so that a target is not read as a file name.
    ours = ["--configfile", str(study.absolute()), "--snakefile", str(snakefile), "--rerun-incomplete"]
    if not os.environ.get("SNAKEMAKE_PROFILE") and not any(
        argument.startswith(_CORE_OPTIONS) for argument in arguments
    ):
        ours = ["--cores", "all", *ours]
    return [sys.executable, "-m", "snakemake", *ours, *arguments]
