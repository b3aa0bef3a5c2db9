"""`vary`: one model for each value of a setting, or for each combination of several."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from math import prod

from prostaflow.errors import UserError
from prostaflow.study.settings import same_but_for_case

_MOST_MODELS, _LONGEST_NAME = 100, 50
Entry = dict[str, object]


@dataclass(frozen=True)
class Variant:
    name: str
    sweep: str
    """The entry under `models` that it comes from."""
    values: dict[str, str]
    """As they were typed, by the setting."""


def expanded(models: Mapping[str, Entry]) -> tuple[dict[str, Entry], list[Variant]]:
    entries, variants = {name: given for name, given in models.items() if "vary" not in given}, []
    order = []
    for sweep, given in models.items():
        if "vary" not in given:
            order.append(sweep)
            continue
        varied = _checked(sweep, given)
        for number, values in enumerate(product(*varied.values()), 1):
            entry = {key: value for key, value in given.items() if key != "vary"}
            for key, value in zip(varied, values, strict=True):
                entry = _with(entry, key.split("."), value)
            shown = dict(zip(varied, map(_shown, values), strict=True))
            name = _name(sweep, shown, number)
            if name in entries or same_but_for_case([*entries, name]):
                raise UserError(f"models.{sweep}.vary: two models would be named `{name}`. List each value once.")
            entries[name] = entry
            order.append(name)
            variants.append(Variant(name, sweep, shown))
    return {name: entries[name] for name in order}, variants


def _checked(sweep: str, given: Entry) -> dict[str, list[object]]:
    varied = given["vary"]
    if (
        not isinstance(varied, dict)
        or not varied
        or not all(isinstance(each, list) and each for each in varied.values())
    ):
        raise UserError(f"models.{sweep}.vary: expected settings with lists of values, such as {{width: [16, 32]}}.")
    if both := [key for key in varied if key in given]:
        raise UserError(f"models.{sweep}.{both[0]}: it is also under `vary`. Keep one of the two.")
    if (count := prod(map(len, varied.values()))) > _MOST_MODELS:
        raise UserError(f"models.{sweep}.vary: that is {count:,} models, past the limit of {_MOST_MODELS}.")
    return {str(key): values for key, values in varied.items()}


def _with(entry: Entry, keys: list[str], value: object) -> Entry:
    """Several keys lead into a mapping, as in `options.dropout`."""
    first, *rest = keys
    inner = entry.get(first)
    return entry | {first: _with(inner if isinstance(inner, dict) else {}, rest, value) if rest else value}


def _shown(value: object) -> str:
    if isinstance(value, dict):
        return "+".join(f"{key}-{_shown(each)}" for key, each in value.items())
    return "+".join(map(_shown, value)) if isinstance(value, list) else "null" if value is None else str(value)


def _name(sweep: str, values: Mapping[str, str], number: int) -> str:
    """As in wide.width-16; or, where that would be too long, wide.3."""
    name = re.sub(r"[^\w.+-]", "_", ".".join([sweep, *(f"{key}-{value}" for key, value in values.items())]))
    return name if len(name) <= _LONGEST_NAME else f"{sweep[: _LONGEST_NAME - 4]}.{number}"
