"""Where each case's further channels are."""

import os
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from prostaflow.errors import UserError
from prostaflow.imaging.channels import Part
from prostaflow.imaging.tasks import T2
from prostaflow.study.case_table import Row
from prostaflow.study.layouts import Listing
from prostaflow.study.paths import resolve_path
from prostaflow.study.settings import ChannelSettings, CohortSettings
from prostaflow.study.validation import suggest


@dataclass(frozen=True)
class ChannelFile:
    path: str
    part: Part


class ChannelFinder:
    def __init__(self, names: Collection[str], settings: CohortSettings, listing: Listing, folder: Path) -> None:
        self._names, self._folder, columns = sorted(set(names) - {T2}), folder, listing.rows[0].cells
        self._given = {name: ChannelSettings(volume=number) for name, number in listing.volumes.items()}
        self._given |= settings.channels
        self._first_with: dict[tuple[str, Part], tuple[str, str]] = {}
        for name in self._names:
            if name not in columns and name not in self._given and f"{name}_series" not in columns:
                raise UserError(
                    f"a model sees the channel `{name}`, and this cohort has none. Add a column `{name}` with each "
                    f"case's file or DICOM folder. {suggest(name, [*columns, *self._given])}"
                )

    def of(self, row: Row, image: str) -> dict[str, ChannelFile]:
        return {name: self._file(name, row, image) for name in self._names}

    def _file(self, name: str, row: Row, image: str) -> ChannelFile:
        given = self._given.get(name, ChannelSettings())
        part = Part(row.cells.get(f"{name}_series") or given.series, given.volume, given.b_value)
        if not row.cells.get(name, name in self._given or part.series):
            raise UserError(f"it has no `{name}`, which a model sees. Give one, or list the case under `exclude`.")
        path = resolve_path(self._folder, row.path(name)) if name in row.cells else image
        scan = os.path.realpath(image)
        other, its_scan = self._first_with.setdefault((os.path.realpath(path), part), (row.cells["case"], scan))
        if its_scan != scan:
            raise UserError(f"its {name} {path} is also that of case {other!r}. Give each scan its own.")
        return ChannelFile(path, part)
