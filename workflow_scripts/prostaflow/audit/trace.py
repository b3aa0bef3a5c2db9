"""The chain behind one result, as text."""

import json
import os
from collections.abc import Iterator
from pathlib import Path

from prostaflow.engine.chain import Chain, Link, describe_hardware
from prostaflow.engine.code import code_name
from prostaflow.engine.files import digest_file, digest_json
from prostaflow.engine.receipts import Receipt
from prostaflow.engine.records import Records
from prostaflow.engine.sources import joined_digest
from prostaflow.errors import UserError

_SHORT = 12
_MAX_SETTING_CHARACTERS = 600


def trace(file: Path, store: Path | None) -> Iterator[str]:
    """Each unit once, before those that made its inputs. `file` may be a folder, such as a run's `model`."""
    file = Path(os.path.abspath(file))
    root = next((folder for folder in (file, *file.parents) if (folder / "receipts").is_dir()), None)
    if root is None:
        raise UserError(f"{file} is not among a study's results. Give a file below results/<name>/.")
    working = root.parents[1]
    chain = Chain(filter(None, map(Receipt.read, sorted((root / "receipts").rglob("*.json")))))
    name = file.relative_to(working)
    makers = [
        link for link in chain.links if any(Path(path).is_relative_to(name) for path in link.entry.outputs.values())
    ]
    if not makers:
        raise UserError(f"no step of the study made {name}, or its receipt is gone. Run the study again.")
    tracer = _Tracer(chain, working, store)
    for link in chain.upstream(makers):
        yield from tracer.describe(link)


class _Tracer:
    def __init__(self, chain: Chain, working: Path, store: Path | None) -> None:
        self._chain, self._working, self._store = chain, working, store
        self._shown: set[str] = set()

    def describe(self, link: Link) -> Iterator[str]:
        records = Records(self._store or self._working / link.receipt.store)
        record, entry = link.record(records), link.entry
        yield f"\n{link.receipt.job}"
        yield from (f"  wrote     {self._file(link, path)}" for path in entry.outputs.values())
        for path in entry.inputs.values():
            yield f"  {'read     ' if self._chain.maker(path) else 'read raw '} {self._file(link, path)}"
        yield f"  record    {records.path(entry.key, entry.generation)}{'' if record else '  MISSING OR DAMAGED'}"
        if record is None:
            return
        request = record.request
        yield f"  ran on    {describe_hardware(record.facts)}, for {record.facts['duration_s']} s"
        method = digest_json({part: request[part] for part in ("settings", "modules", "versions")})
        if method in self._shown:
            yield "  settings, code and versions as above"
            return
        self._shown.add(method)
        for name, value in request["settings"].items():
            text = json.dumps(value, ensure_ascii=False)
            yield f"  setting   {name}: {text if len(text) <= _MAX_SETTING_CHARACTERS else '(see the record)'}"
        modules = ", ".join(name.removeprefix("prostaflow.") for name in request["modules"])
        yield f"  code      {code_name(request)}: {modules}"
        yield f"  versions  {', '.join(f'{name} {version}' for name, version in request['versions'].items())}"

    def _file(self, link: Link, path: str) -> str:
        recorded = link.receipt.files[path]
        try:
            found = sorted(map(digest_file, link.receipt.files_behind(path, str(self._working))))
            state = "" if found == recorded else "  ALTERED SINCE"
        except OSError:
            state = "  MISSING"
        return f"{joined_digest(recorded)[:_SHORT]}  {path}{state}"
