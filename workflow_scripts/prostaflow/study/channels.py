"""Where each case's further channels are."""

import os
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from prostaflow.errors import UserError
from prostaflow.imaging.channels import Part
from prostaflow.imaging.tasks import T2
from prostaflow.study.case_table import Row
from prostaflow.study.paths import resolve_path
from prostaflow.study.validation import suggest


@dataclass(frozen=True)
class ChannelFile:
    path: str
    part: Part


class ChannelFinder:
    def __init__(
        self, names: Collection[str], parts: Mapping[str, Part], columns: Collection[str], folder: Path
    ) -> None:
        """`parts` has those that hold for every case."""
        self._names, self._given, self._folder = sorted(set(names) - {T2}), parts, folder
        self._first_with: dict[tuple[str, Part], tuple[str, str]] = {}
        for name in self._names:
            if name not in columns and name not in self._given and f"{name}_series" not in columns:
                raise UserError(
                    f"a model sees the channel `{name}`, and these cases have none. Add a column `{name}` with each "
                    f"case's file or DICOM folder. {suggest(name, [*columns, *self._given])}"
                )

    def of(self, row: Row, image: str) -> dict[str, ChannelFile]:
        return {name: self._file(name, row, image) for name in self._names}

    def _file(self, name: str, row: Row, image: str) -> ChannelFile:
        given = self._given.get(name, Part())
        part = replace(given, series=row.cells.get(f"{name}_series") or given.series)
        if not (row.cells.get(name, name in self._given) or row.cells.get(f"{name}_series")):
            raise UserError(f"it has no `{name}`, which a model sees. Give one, or leave the case out.")
        path = resolve_path(self._folder, row.path(name)) if row.cells.get(name) else image
        scan = os.path.realpath(image)
        other, its_scan = self._first_with.setdefault((os.path.realpath(path), part), (row.cells["case"], scan))
        if its_scan != scan:
            raise UserError(f"its {name} {path} is also that of case {other!r}. Give each scan its own.")
        return ChannelFile(path, part)
