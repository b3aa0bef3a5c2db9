"""Reading a study file's YAML without YAML's guesses."""

from pathlib import Path
from typing import Any

import yaml

from prostaflow.errors import UserError

_MAX_BYTES = 2**20
_MERGE = "tag:yaml.org,2002:merge"


class _TextLoader(yaml.SafeLoader):
    """Leaves scalars as text for the settings to convert: YAML would read the case id 010 as 8, and `no` as false."""

    def resolve(self, kind: Any, value: Any, implicit: Any) -> Any:
        tag = super().resolve(kind, value, implicit)
        return (
            tag if kind is not yaml.ScalarNode or tag in (_MERGE, "tag:yaml.org,2002:null") else self.DEFAULT_SCALAR_TAG
        )

    def compose_mapping_node(self, anchor: Any) -> Any:
        node = super().compose_mapping_node(anchor)
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.tag != _MERGE:
                if key.value in seen:
                    raise UserError(f"line {key.start_mark.line + 1}: `{key.value}` is given twice. Keep one.")
                seen.add(key.value)
        return node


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
