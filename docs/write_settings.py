"""Write settings.md from the declarations of the settings."""

import ast
import inspect
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal, get_args, get_origin, get_type_hints

from prostaflow.imaging.tasks import TASKS
from prostaflow.learning.models import SETTING_GROUPS
from prostaflow.learning.nnunet.settings import NnUnetSettings
from prostaflow.learning.recipes import OWN_SETTINGS, RECIPES
from prostaflow.methods.outside import OutsideSettings
from prostaflow.study.models import resolve_model
from prostaflow.study.settings import ChannelSettings, CohortSettings, SetupSettings, StudySettings

PAGE = Path(__file__).with_name("settings.md")
_INTRODUCTION = """\
These are all the keys of a study file. [Your own study](study-file.md) shows them in use. Most studies need only
the first few sections. The keys under "Model" go beside a model's `recipe`, as in `{recipe: compact, epochs: 10}`,
and [their defaults](#each-recipes-defaults) depend on it.

`make docs` writes this page from the code."""
_DEFAULTS_SHOWN = [("compact", "gland"), *((name, "zones") for name in RECIPES if not name.startswith("znet"))]
_DEFAULTS_SHOWN += [(name, "gland") for name in RECIPES if name.startswith("znet")]


def _meanings(declaration: type) -> Iterator[str]:
    """A table row for each field, from the string that follows it."""
    types = get_type_hints(declaration)
    (source,) = (node for node in ast.parse(inspect.getsource(declaration)).body if isinstance(node, ast.ClassDef))
    for field, following in pairwise(source.body):
        if isinstance(field, ast.AnnAssign) and isinstance(following, ast.Expr):
            name = ast.unparse(field.target)
            literals = (kind for kind in (types[name], *get_args(types[name])) if get_origin(kind) is Literal)
            choices = ", ".join(f"`{choice}`" for literal in literals for choice in get_args(literal))
            default = getattr(getattr(declaration, "model_fields", {}).get(name), "default", None)
            meaning = " ".join(ast.literal_eval(following.value).split())
            meaning += f" Default: {_shown(default)}." if isinstance(default, int) else ""
            yield f"| `{name}` | {meaning} | {choices} |"


def _shown(value: Any) -> str:
    if isinstance(value, tuple):
        return f"[{', '.join(map(str, value))}]"
    return "null" if value is None else f"{value:.4g}" if isinstance(value, float) else str(value).lower()


def _defaults() -> Iterator[str]:
    models = [resolve_model("", {"recipe": name}, TASKS[task]) for name, task in _DEFAULTS_SHOWN]
    yield "| | " + " | ".join(f"`{name}`, {task}" for name, task in _DEFAULTS_SHOWN) + " |"
    yield "| --- " * (len(models) + 1) + "|"
    for key in models[0].flat_settings():
        cells = (
            _shown(model.flat_settings()[key]) if OWN_SETTINGS.get(key) in (None, model.recipe.architecture) else ""
            for model in models
        )
        yield f"| `{key}` | {' | '.join(cells)} |"


def page() -> str:
    sections: dict[str, type] = {"Study": StudySettings, "Cohort": CohortSettings, "Channel": ChannelSettings}
    sections |= {"Setup": SetupSettings, "Outside predictions": OutsideSettings, "nnU-Net": NnUnetSettings}
    lines = ["# Settings", "", _INTRODUCTION]
    for title, declaration in (sections | {f"Model: {name}": group for name, group in SETTING_GROUPS.items()}).items():
        lines += ["", f"## {title}", "", "| Key | Meaning | Values |", "| --- | --- | --- |", *_meanings(declaration)]
    lines += ["", "## Each recipe's defaults", "", "The control `whole-gland` has no settings.", "", *_defaults(), ""]
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
