"""Finding all that a user's network or loss imports, without running any of it."""

import ast
import sys
import tokenize
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

from prostaflow.errors import UserError
from prostaflow.learning.own_code import OwnCode, is_installed
from prostaflow.study.paths import resolve_path

_MOST_FILES, _MOST_BYTES = 500, 2**20


def read_own_code(folder: Path, architecture: str | None, loss: str | None) -> OwnCode:
    """`folder` is the study file's. An error starts with the key."""
    reader, names = _Reader(), {}
    for key, typed in (("architecture", architecture), ("loss", loss)):
        if typed is None:
            continue
        path = Path(resolve_path(folder, typed))
        if path.suffix != ".py" or "." in path.stem or not path.is_file():
            raise UserError(
                f"{key}: {path} is no Python file. Give one such as nets/mine.py, relative to the study file."
            )
        try:
            reader.read(path.name, path, [path.parent, folder])
        except UserError as error:
            raise UserError(f"{key}: {error}") from error
        names[key] = path.name
        if key == "architecture":
            names["framework"] = "keras" if reader.imports & {"keras", "tensorflow"} else "torch"
    return OwnCode(**names, files=dict(sorted(reader.files.items())), imports=tuple(sorted(reader.imports)))  # type: ignore[arg-type]


class _Reader:
    def __init__(self) -> None:
        self.files: dict[str, str] = {}
        self.imports: set[str] = set()

    def read(self, name: str, path: Path, roots: list[Path]) -> None:
        """`name` is its path below the folder that it is imported from."""
        text, tree = _parsed(path)
        if name in self.files:
            if self.files[name] != text:
                raise UserError(f"two different files would be imported as {name}, one being {path}. Rename one.")
            return
        self.files[name] = text
        if len(self.files) > _MOST_FILES:
            raise UserError(f"it imports over {_MOST_FILES} files. Install that library with pip, without --editable.")
        for parts in _imported(tree, name.split("/")[:-1], path):
            self._follow(parts, roots)

    def _follow(self, parts: list[str], roots: list[Path]) -> None:
        top = parts[0]
        if top == "prostaflow":
            self.imports.add(".".join(parts[:-1]) + f":{parts[-1]}" if len(parts) > 1 else top)
            return
        if top in sys.stdlib_module_names:
            return
        root = next((root for root in roots if _is_module(root / top)), None) or _root_if_not_installed(top, roots)
        if root is None:
            self.imports.add(top)
            return
        for depth in range(1, len(parts) + 1):
            for name in ("/".join(parts[:depth]) + ending for ending in (".py", "/__init__.py")):
                if (root / name).is_file():
                    self.read(name, root / name, roots)


def _parsed(path: Path) -> tuple[str, ast.Module]:
    if path.stat().st_size > _MOST_BYTES:
        raise UserError(f"{path} is larger than 1 MiB. Keep weights and data out of it.")
    try:
        with tokenize.open(path) as file:
            text = file.read()
        return text, ast.parse(text)
    except SyntaxError as error:
        raise UserError(f"{path}, line {error.lineno or 1}: {error.msg}. Correct it.") from error
    except ValueError as error:
        raise UserError(f"{path} is not Python in UTF-8. Save it so.") from error


def _imported(tree: ast.Module, package: list[str], path: Path) -> Iterator[list[str]]:
    """Each as the parts of its whole name. The last may be a name within a module."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            if node.level > len(package) + 1:
                raise UserError(f"{path}, line {node.lineno}: import this by its name from the study file's folder.")
            start = package[: len(package) + 1 - node.level] if node.level else []
            yield from ([*start, *filter(None, (node.module or "").split(".")), alias.name] for alias in node.names)


def _is_module(base: Path) -> bool:
    return base.with_name(f"{base.name}.py").is_file() or (base / "__init__.py").is_file()


def _root_if_not_installed(top: str, roots: list[Path]) -> Path | None:
    """A package on PYTHONPATH, or an editable one, can change while its version does not."""
    if not (spec := find_spec(top)):
        return next((root for root in roots if (root / top).is_dir()), None)
    place = Path(next(iter(spec.submodule_search_locations or ()), spec.origin or ""))
    return None if is_installed(place) or not place.exists() else place.parent
