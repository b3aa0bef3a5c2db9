"""Dataclasses as JSON and back. Jobs run where pydantic is not installed, and read only what has been checked."""

from dataclasses import MISSING, Field, fields, is_dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

__keyed__ = False
Json = dict[str, Any]
field_types = cache(get_type_hints)
# As a field's metadata: it is left out while it has its default, so that files which do not use it keep their bytes.
ONLY_IF_SET = {"only_if_set": True}


def to_json(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return list(map(to_json, value))
    if isinstance(value, dict):
        return {key: to_json(each) for key, each in value.items()}
    if not is_dataclass(value):
        return value
    values = ((field, getattr(value, field.name)) for field in fields(value))
    return {field.name: to_json(each) for field, each in values if not _is_left_out(field, each)}


def _is_left_out(field: Field[Any], value: object) -> bool:
    if not field.metadata.get("only_if_set"):
        return False
    return bool(value == (field.default if field.default_factory is MISSING else field.default_factory()))


def from_json[Value](kind: type[Value], stored: Any) -> Value:
    """A field that is not stored takes its default."""
    decoded: Value = _decoded(kind, stored)
    return decoded


def _decoded(kind: Any, stored: Any) -> Any:
    origin, arguments = get_origin(kind), get_args(kind)
    if stored is None:
        return None
    if origin in (UnionType, Union):
        return _decoded(next(each for each in arguments if each is not NoneType), stored)
    if origin in (list, tuple):
        return origin(_decoded(arguments[0], each) for each in stored)
    if origin is dict:
        # Sorted, as a key ignores the order of a mapping, and so a step must not see it.
        return {key: _decoded(arguments[1], stored[key]) for key in sorted(stored)}
    if isinstance(kind, type) and is_dataclass(kind):
        return kind(**{name: _decoded(field_types(kind)[name], value) for name, value in stored.items()})
    return stored
