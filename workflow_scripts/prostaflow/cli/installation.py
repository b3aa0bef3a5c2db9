"""Where the workflow's files are."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
# A wheel holds the workflow inside the package; a checkout has it at its root.
WORKFLOW = _PACKAGE / "workflow" if (_PACKAGE / "workflow").is_dir() else _PACKAGE.parents[1]


def find_study(typed: str) -> Path:
    """`demo` is the project's own study, unless a file has that name."""
    return WORKFLOW / "config.yaml" if typed == "demo" and not Path(typed).is_file() else Path(typed)
