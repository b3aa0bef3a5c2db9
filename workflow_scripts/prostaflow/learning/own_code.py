"""A user's own network and loss. They run from a copy of their text, so they can import only what a key covers."""

import ast
import atexit
import shutil
import sys
import tempfile
from dataclasses import dataclass, field, replace
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Literal, Self

from prostaflow.engine.files import digest_json
from prostaflow.errors import UserError


@dataclass(frozen=True, kw_only=True)
class OwnCode:
    architecture: str | None = None
    """The name of one of the `files`; likewise `loss`."""
    loss: str | None = None
    framework: Literal["torch", "keras"] | None = None
    """The architecture's."""
    files: dict[str, str] = field(hash=False)
    """Each one's text, by the path that its module's name implies."""
    imports: tuple[str, ...]
    """The libraries, and the modules of prostaflow, that they import."""

    def bare(self) -> Self:
        """Without comments and layout, so that editing those trains nothing."""
        return replace(self, files={name: ast.unparse(ast.parse(text)) for name, text in self.files.items()})

    def write(self, folder: Path) -> None:
        for name, text in self.files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text, encoding="utf-8")

    def load(self, name: str, defining: str) -> ModuleType:
        # Within a package of its own, a file may import its neighbours relatively too.
        package = f"own_code_{digest_json(self.files)[:12]}"
        if package not in sys.modules:
            _forget_other_code()
            folder = tempfile.mkdtemp(prefix=f"{package}-")
            atexit.register(shutil.rmtree, folder, ignore_errors=True)
            self.write(Path(folder))
            sys.modules[package] = ModuleType(package)
            sys.modules[package].__path__ = [folder]
            sys.path.insert(0, folder)
        module = import_module(f"{package}.{Path(name).stem}")
        if not callable(getattr(module, defining, None)):
            raise UserError(f"{name} defines no `{defining}`. The manual's page on your own network has examples.")
        return module


def is_own_file(path: str) -> bool:
    return path.startswith(str(Path(tempfile.gettempdir(), "own_code_")))


def is_installed(path: Path) -> bool:
    return not {"site-packages", "dist-packages"}.isdisjoint(path.parts)


def _forget_other_code() -> None:
    """A cascade's two networks may each have a `blocks.py` of their own."""
    sys.path[:] = [folder for folder in sys.path if not is_own_file(folder)]
    for name, module in list(sys.modules.items()):
        if name.startswith("own_code_") or is_own_file(getattr(module, "__dict__", {}).get("__file__") or ""):
            del sys.modules[name]
