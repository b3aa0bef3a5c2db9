"""Reading a study file's YAML without YAML's guesses."""

import re
from pathlib import Path
from typing import Any

import yaml

from prostaflow.errors import UserError

_MAX_BYTES, _MAX_VALUES, _MAX_DEPTH = 2**20, 100_000, 20
_MERGE = "tag:yaml.org,2002:merge"
_TYPES = {
    "bool": "[Tt]rue|[Ff]alse",
    "int": "[-+]?(0|[1-9][0-9]*)",
    "float": r"[-+]?(?!0[0-9])([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?",
}


class _TextLoader(yaml.SafeLoader):
    """Leaves scalars as text for the settings to convert: YAML would read the case id 010 as 8, and `no` as false."""

    def resolve(self, kind: Any, value: Any, implicit: Any) -> Any:
        tag = super().resolve(kind, value, implicit)
        return (
            tag if kind is not yaml.ScalarNode or tag in (_MERGE, "tag:yaml.org,2002:null") else self.DEFAULT_SCALAR_TAG
        )

    def __init__(self, stream: bytes) -> None:
        super().__init__(stream)
        self._depth = self._count = 0
        self._sizes: dict[str, tuple[int, int]] = {}
        """For each anchor, how many values it stands for, and how deep they go."""
        self._deepest = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        """Counts values as if each alias were written out, since a few lines of aliases can stand for billions."""
        event = self.peek_event()  # type: ignore[no-untyped-call]
        is_alias = isinstance(event, yaml.AliasEvent)
        if is_alias and event.anchor in self.anchors and event.anchor not in self._sizes:
            raise UserError(f"line {event.start_mark.line + 1}: *{event.anchor} lies within itself. Write it out.")
        count, depth = self._sizes.get(event.anchor, (1, 1)) if is_alias else (1, 1)
        counted_before, deepest_before = self._count, self._deepest
        self._count, self._deepest = self._count + count, self._depth + depth
        if self._count > _MAX_VALUES or self._deepest > _MAX_DEPTH:
            raise UserError(
                f"line {event.start_mark.line + 1}: with its aliases written out, it is past the limit of "
                f"{_MAX_VALUES:,} values or {_MAX_DEPTH} levels, so it is not a study file."
            )
        self._depth += 1
        node = super().compose_node(parent, index)
        self._depth -= 1
        if event.anchor and not is_alias:
            self._sizes[event.anchor] = (self._count - counted_before, self._deepest - self._depth)
        self._deepest = max(self._deepest, deepest_before)
        return node

    def compose_mapping_node(self, anchor: Any) -> Any:
        node = super().compose_mapping_node(anchor)
        seen = set()
        for key, value in node.value:
            if isinstance(key, yaml.ScalarNode) and key.tag != _MERGE:
                if key.value in seen:
                    raise UserError(f"line {key.start_mark.line + 1}: `{key.value}` is given twice. Keep one.")
                seen.add(key.value)
                if "options" in key.value.split(".") and self._depth > 2:
                    _give_types(value)
        return node


def _give_types(node: yaml.Node) -> None:
    """No setting says what a model's `options` are, so there unquoted numbers, true and false are what they look."""
    if not isinstance(node, yaml.ScalarNode):
        for each in node.value:
            _give_types(each[1] if isinstance(node, yaml.MappingNode) else each)
    elif not node.style and (kind := next((kind for kind in _TYPES if re.fullmatch(_TYPES[kind], node.value)), None)):
        node.tag = f"tag:yaml.org,2002:{kind}"


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > _MAX_BYTES:
            raise UserError("it is larger than 1 MiB, so it is not a study file.")
        content = yaml.load(path.read_bytes(), _TextLoader)
    except OSError as error:
        raise UserError(f"it cannot be read ({error.strerror}). Check the path.") from error
    except yaml.reader.ReaderError as error:
        raise UserError("it is not UTF-8 text. Save it as UTF-8.") from error
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise UserError(
            f"{line}it is not valid YAML ({error.problem}). Check brackets and quotes, and indent with spaces."
        ) from error
    if not isinstance(content, dict):
        raise UserError("it holds no keys. A study needs name, task, cohorts, setups and models.")
    return content
