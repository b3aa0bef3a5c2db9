"""What code a step runs: the project's definitions that it reaches by name, and the versions of their libraries.

Comments, docstrings, printed lines and the wording of errors do not count. Nor does a module that says
`__keyed__ = False`, which promises that it decides no step's bytes.
"""

import ast
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from importlib import metadata
from pathlib import Path

from prostaflow.engine.files import digest_file, digest_json
from prostaflow.engine.typed import Json

__keyed__ = False
# In place of the name of the code that made a record, where the record has none.
FIRST_RELEASE = "release 0.1.0"
_PACKAGE = Path(__file__).parents[1]
# Where a library is installed under another name than it is imported by, or computes through further packages.
_DISTRIBUTIONS = {
    "skimage": ("scikit-image",),
    "PIL": ("pillow",),
    "yaml": ("pyyaml",),
    "tensorflow": ("tensorflow", "tensorflow-cpu"),
    "jax": ("jax", "jaxlib"),
    "pydicom": ("pydicom", "pillow", "python-gdcm", "pylibjpeg-openjpeg", "pyjpegls"),
}
# In place of a name within a module: all of it, and only what importing it does.
_ALL, _IMPORTED = "*", ""


@dataclass(frozen=True)
class Code:
    modules: dict[str, str]
    """A digest of what is reached in each."""
    versions: dict[str, str]

    @property
    def name(self) -> str:
        """For people to tell one state of the code from another."""
        return digest_json(self.modules)[:12]


@dataclass(frozen=True, eq=False)
class _Statement:
    """One at a module's top level. One that defines no name always counts, as it runs for its effect."""

    node: ast.stmt
    defines: set[str]

    @cached_property
    def text(self) -> str:
        return ast.unparse(self.node)


@cache
def describe_code(roots: tuple[str, ...], package: Path = _PACKAGE) -> Code:
    """Each root is a library, a module, or `module:name`. Imports nothing."""
    reached: dict[str, set[_Statement]] = defaultdict(set)
    waiting = [(module, name or _ALL) for module, _, name in (root.partition(":") for root in roots)]
    seen, versions = set(), {"python": f"{sys.version_info.major}.{sys.version_info.minor}"}
    while waiting:
        if (wanted := waiting.pop()) in seen:
            continue
        seen.add(wanted)
        module, name = wanted
        if (library := module.partition(".")[0]) != package.name:
            versions |= {} if name == _IMPORTED or library in sys.stdlib_module_names else _versions(library)
            continue
        waiting.append((module.rpartition(".")[0] or module, _IMPORTED))
        if name not in (_ALL, _IMPORTED):
            waiting += [(module, _IMPORTED), (f"{module}.{name}", _ALL)]  # the name may be a module's
        for statement in _statements(module, package.parent):
            if name == _ALL or name in statement.defines or (name == _IMPORTED and not statement.defines):
                reached[module].add(statement)
                waiting += _uses(statement.node, module)
            elif name == _IMPORTED and isinstance(statement.node, ast.Import | ast.ImportFrom):
                waiting += [(imported, _IMPORTED) for imported, _ in _uses(statement.node, module)]
    modules = {
        module: digest_json([each.text for each in _statements(module, package.parent) if each in reached[module]])
        for module in sorted(reached)
    }
    return Code(modules, dict(sorted(versions.items())))


@cache
def digest_sources(roots: tuple[str, ...]) -> str:
    """The bytes of the modules that `roots` reach, which are the same under every Python."""
    return digest_json([digest_file(_source(name, _PACKAGE.parent)) for name in describe_code(roots).modules])


def code_name(request: Json) -> str:
    return Code(request["modules"], {}).name if "code" in request else FIRST_RELEASE


def code_differences(request: Json) -> list[str]:
    """How the code and libraries here differ from those in a record's request."""
    now = describe_code(tuple(request.get("code", ())))
    installed = now.versions | {name: _versions(name).get(name) for name in request["versions"] if name != "python"}
    differences = [
        f"{name} {then} (now {installed[name] or 'not installed'})"
        for name, then in request["versions"].items()
        if installed[name] != then
    ]
    if "code" not in request:
        return [*differences, f"the code of {FIRST_RELEASE}"]
    modules = request["modules"] | now.modules
    return differences + [
        f"other code in {name}" for name in modules if request["modules"].get(name) != now.modules.get(name)
    ]


def _source(name: str, root: Path) -> Path:
    base = root.joinpath(*name.split("."))
    return base / "__init__.py" if base.is_dir() else base.with_suffix(".py")


@cache
def _statements(module: str, root: Path) -> list[_Statement]:
    path = _source(module, root)
    # Listing the folder keeps the class Volume apart from volume.py where file names ignore case.
    if not path.is_file() or path not in path.parent.iterdir() or b"\n__keyed__ = False\n" in path.read_bytes():
        return []
    return [each for node in _WithoutWords().visit(ast.parse(path.read_bytes())).body for each in _split(node)]


def _split(node: ast.stmt) -> Iterator[_Statement]:
    """An import of several names counts as one for each."""
    if isinstance(node, ast.ImportFrom):
        for alias in node.names:
            yield _Statement(ast.ImportFrom(node.module, [alias], node.level), {alias.asname or alias.name} - {_ALL})
    elif isinstance(node, ast.Import):
        yield _Statement(node, {(alias.asname or alias.name).partition(".")[0] for alias in node.names})
    elif isinstance(node, ast.FunctionDef | ast.ClassDef):
        yield _Statement(node, {node.name})
    elif isinstance(node, ast.Assign | ast.AnnAssign):
        assigned = node.targets if isinstance(node, ast.Assign) else [node.target]
        targets = [each for target in assigned for each in ast.walk(target)]
        changes_an_object = any(isinstance(each, ast.Attribute | ast.Subscript) for each in targets)
        yield _Statement(
            node, set() if changes_an_object else {each.id for each in targets if isinstance(each, ast.Name)}
        )
    else:
        yield _Statement(node, set())


@cache
def _uses(statement: ast.stmt, module: str) -> list[tuple[str, str]]:
    return list(dict.fromkeys(_each_use(statement, module)))


def _each_use(statement: ast.stmt, module: str) -> Iterator[tuple[str, str]]:
    for node in ast.walk(statement):
        if isinstance(node, ast.Name):
            yield module, node.id
        elif isinstance(node, ast.Import):
            yield from ((alias.name, _ALL) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            if node.level or not node.module:
                raise ValueError("keys follow absolute imports only")
            yield from ((node.module, alias.name) for alias in node.names)


class _WithoutWords(ast.NodeTransformer):
    def visit_Expr(self, node: ast.Expr) -> ast.Expr | None:
        call = node.value if isinstance(node.value, ast.Call) else None
        is_print = call and isinstance(call.func, ast.Name) and call.func.id == "print"
        if (
            call
            and is_print
            and all(ast.unparse(each.value) == "sys.stderr" for each in call.keywords if each.arg == "file")
        ):
            return None
        return None if isinstance(node.value, ast.Constant) else node

    def visit_Raise(self, node: ast.Raise) -> ast.Raise:
        return ast.Raise(node.exc.func) if isinstance(node.exc, ast.Call) else node

    def visit_If(self, node: ast.If) -> ast.AST | None:
        return None if isinstance(node.test, ast.Name) and node.test.id == "TYPE_CHECKING" else self.generic_visit(node)


@cache
def _versions(library: str) -> dict[str, str]:
    """A user's code may import a library of whose other name nothing is known here."""
    return _installed(_DISTRIBUTIONS.get(library, (library,))) or _installed(_providers().get(library, ()))


_providers = cache(metadata.packages_distributions)


def _installed(names: Iterable[str]) -> dict[str, str]:
    # "+cpu" and "+cu130" name hardware, which is recorded and not keyed.
    return {
        name.removesuffix("-cpu"): found.version.partition("+")[0]
        for name in names
        if (found := next(iter(metadata.distributions(name=name)), None))
    }
