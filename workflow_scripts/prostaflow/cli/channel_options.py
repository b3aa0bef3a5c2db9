"""`predict --with`: NAME=PATH for each scan, and NAME.series, NAME.volume or NAME.b_value to choose within it."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from prostaflow.errors import UserError
from prostaflow.imaging.channels import Part

_PARSERS: dict[str, Callable[[str], Any]] = {"": Path, "series": str, "volume": int, "b_value": float}


def parse_channels(given: Sequence[str], scans: int) -> list[dict[str, tuple[Path, Part]]]:
    """Each scan's. A choice may be given once for all of them."""
    values: dict[str, dict[str, list[Any]]] = defaultdict(lambda: defaultdict(list))
    for text in given:
        key, _, value = text.partition("=")
        name, _, choice = key.lower().partition(".")
        try:
            if not (name and value) or (choice == "volume" and not value.isdecimal()):
                raise ValueError(text)
            values[name][choice].append(_PARSERS[choice](value))
        except (KeyError, ValueError) as error:
            raise UserError(
                f"--with {text}: expected NAME=PATH, or NAME.series=, NAME.volume= or NAME.b_value= and a number."
            ) from error
    channels: list[dict[str, tuple[Path, Part]]] = [{} for _ in range(scans)]
    for name, choices in values.items():
        paths = choices.pop("", [])
        if len(paths) != scans or any(len(each) not in (1, scans) for each in choices.values()):
            raise UserError(f"give one --with {name}=PATH for each of the {scans} scans, in the same order.")
        for place, path in enumerate(paths):
            part = Part(**{choice: each[place % len(each)] for choice, each in choices.items()})
            channels[place][name] = path.expanduser(), part
    return channels
