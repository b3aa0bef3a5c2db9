"""Pydantic's findings in a user's words, each under its key's full name."""

from collections.abc import Iterable
from difflib import get_close_matches

from pydantic import ValidationError

from prostaflow.errors import UserError


def suggest(given: str, known: Iterable[str]) -> str:
    known = sorted(known)
    containing = [name for name in known if given.lower() in name.split("-")]  # `unet` is nearer to `nnunet`
    close = containing or get_close_matches(given.lower(), known, n=1)
    return f"Did you mean `{close[0]}`?" if close else f"Choose from: {', '.join(known)}."


def explain(error: ValidationError, prefix: tuple[str, ...] = ()) -> UserError:
    lines = []
    for found in error.errors():
        key = ".".join(str(part) for part in (*prefix, *found["loc"]) if part != "[key]")
        if found["type"] == "missing":
            problem = "this key is required."
        elif found["type"] == "value_error":
            problem = str(found["ctx"]["error"])
        elif found["type"] in ("model_type", "dict_type"):
            problem = f"expected keys with values, such as {{key: value}}, but found {found['input']!r}."
        else:
            problem = f"{found['msg']}, but found {found['input']!r}."
        lines.append(f"{key}: {problem}" if key else problem)
    return UserError("\n".join(lines))
