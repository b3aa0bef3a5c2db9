"""The package's shape, as docs/architecture.md draws it."""

import ast
import re
from pathlib import Path

import prostaflow

PACKAGE = Path(prostaflow.__file__).parent
# Each may import only from those after it.
LAYERS = ["cli", "disk", "audit", "doctor", "predicting", "drafting", "pipeline", "papers", "methods", "steps"]
LAYERS += ["console", "study", "report", "scoring", "checking", "learning", "imaging", "engine", "allocator", "errors"]


def imports():
    for path in PACKAGE.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                yield from ((path.relative_to(PACKAGE), (prefix + alias.name).split(".")) for alias in node.names)


def test_imports_run_downward_only():
    ours = [(path, name[1]) for path, name in imports() if name[0] == "prostaflow"]
    assert len(ours) > 100
    assert [each for each in ours if LAYERS.index(each[0].parts[0].removesuffix(".py")) > LAYERS.index(each[1])] == []


def test_one_module_touches_snakemake():
    importers = {path for path, name in imports() if name[0].startswith("snakemake")}
    assert importers == {Path("engine/snakemake_internals.py")}


def test_the_engine_knows_nothing_of_prostates():
    words = re.compile(r"\b(prostate|gland|zones?|pz|cg)\b", re.IGNORECASE)
    assert [path.name for path in (PACKAGE / "engine").rglob("*.py") if words.search(path.read_text())] == []
