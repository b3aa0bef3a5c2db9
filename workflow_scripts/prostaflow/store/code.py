"""What code a step runs: the project's modules that it imports, and the versions of its libraries."""

import ast
import sys
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from prostaflow.store.files import digest_file, digest_json

_PACKAGE = Path(__file__).parents[1]
# Where a library is installed under another name than it is imported by, or computes through further packages.
_DISTRIBUTIONS = {
    "skimage": ("scikit-image",),
    "PIL": ("pillow",),
    "yaml": ("pyyaml",),
    "tensorflow": ("tensorflow", "tensorflow-cpu"),
    "jax": ("jax", "jaxlib"),
    "pydicom": ("pydicom", "pillow", "python-gdcm", "pylibjpeg-libjpeg", "pylibjpeg-openjpeg", "pyjpegls"),
}


@cache
def describe_code(modules: tuple[str, ...], package: Path = _PACKAGE) -> dict[str, Any]:
    """A digest of each module of `package` that `modules` reach, and the version of each library. Imports nothing."""
    digests: dict[str, str] = {}
    libraries, waiting = set(), list(modules)
    while waiting:
        name = waiting.pop()
        top = name.partition(".")[0]
        if top != package.name:
            libraries.add(top)
        elif name not in digests and (parsed := _parse(name, package.parent)):
            digests[name], imported = parsed
            waiting += [*imported, name.rpartition(".")[0] or top]
    versions = {"python": f"{sys.version_info.major}.{sys.version_info.minor}"}
    for library in sorted(libraries - sys.stdlib_module_names):
        versions |= _versions(library)
    return {"modules": dict(sorted(digests.items())), "versions": versions}


@cache
def digest_sources(modules: tuple[str, ...]) -> str:
    """The bytes of all that `modules` reach, which unlike their syntax trees are the same under every Python."""
    return digest_json([digest_file(_source(name, _PACKAGE.parent)) for name in describe_code(modules)["modules"]])


def digest_statements(modules: Iterable[str]) -> str:
    """Of these modules' code alone, whatever its comments, layout and place, and the same under every Python."""
    trees = (_WithoutDocstrings().visit(ast.parse(_source(name, _PACKAGE.parent).read_bytes())) for name in modules)
    statements = (node for tree in trees for node in tree.body if not _is_own_import(node))
    return digest_json(list(map(ast.unparse, statements)))


def _is_own_import(node: ast.AST) -> bool:
    return isinstance(node, ast.ImportFrom) and (node.module or "").startswith(_PACKAGE.name)


def code_differences(recorded: Mapping[str, Any]) -> list[str]:
    """How the code and libraries here differ from those that `describe_code` once gave."""
    now = describe_code(())["versions"] | {
        name: _versions(name).get(name) for name in recorded["versions"] if name != "python"
    }
    versions = [
        f"{name} {then} (now {now[name] or 'not installed'})"
        for name, then in recorded["versions"].items()
        if now[name] != then
    ]
    edited = [
        name for name, then in recorded["modules"].items() if (_parse(name, _PACKAGE.parent) or [None])[0] != then
    ]
    return versions + [f"other code in {name}" for name in edited]


def _source(name: str, root: Path) -> Path:
    base = root.joinpath(*name.split("."))
    return base / "__init__.py" if base.is_dir() else base.with_suffix(".py")


@cache
def _parse(name: str, root: Path) -> tuple[str, list[str]] | None:
    """None where `name` is a function or class that was imported from a module."""
    path = _source(name, root)
    # Listing the folder keeps the class Volume apart from volume.py where file names ignore case.
    if not path.parent.is_dir() or path not in path.parent.iterdir():
        return None
    tree = _WithoutDocstrings().visit(ast.parse(path.read_bytes()))
    return digest_json(ast.dump(tree)), list(_imports(tree))


def _imports(tree: ast.AST) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            if node.level or not node.module:
                raise ValueError("keys follow absolute imports only")
            yield node.module
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


class _WithoutDocstrings(ast.NodeTransformer):
    def visit_Expr(self, node: ast.Expr) -> ast.Expr | None:
        return None if isinstance(node.value, ast.Constant) else node


@cache
def _versions(library: str) -> dict[str, str]:
    versions = {}
    for distribution in _DISTRIBUTIONS.get(library, (library,)):
        try:
            # "+cpu" and "+cu130" name hardware, which is recorded and not keyed.
            versions[distribution.removesuffix("-cpu")] = metadata.version(distribution).partition("+")[0]
        except metadata.PackageNotFoundError:
            continue
    return versions
