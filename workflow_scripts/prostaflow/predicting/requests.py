"""The scans that one `predict` call is given: by name, in a case table, or below a folder."""

import os
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from prostaflow.engine.files import digest_file, digest_json
from prostaflow.engine.sources import digest_parts, joined_digest
from prostaflow.errors import UserError
from prostaflow.imaging.channels import Part
from prostaflow.imaging.formats.names import is_volume_file, is_zip
from prostaflow.study.case_table import Row, read_case_table
from prostaflow.study.channels import ChannelFinder
from prostaflow.study.paths import case_folder, resolve_path

_TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm")


@dataclass(frozen=True)
class Request:
    """Those for the same image are equal."""

    scan: Path
    series: str | None = None
    channel: int | None = None
    gland: Path | None = field(default=None, compare=False)
    channels: Mapping[str, tuple[Path, Part]] = field(default_factory=dict, compare=False)
    name: str | None = field(default=None, compare=False)
    """That a table gives its results."""

    @property
    def part(self) -> str:
        return self.series or ("" if self.channel is None else f"channel {self.channel}")

    @property
    def other_inputs(self) -> list[Path]:
        return [*([self.gland] if self.gland else []), *(path for path, _ in self.channels.values())]

    def digest_other_inputs(self) -> str:
        parts = {name: vars(part) for name, (_, part) in self.channels.items()}
        return digest_json([list(map(digest_if_readable, self.other_inputs)), list(parts), parts])


def digest_if_readable(source: Path) -> str | None:
    try:
        return joined_digest(digest_parts(str(source), digest_file))
    except (UserError, OSError):
        return None


def is_table(path: Path) -> bool:
    return path.suffix.lower() in _TABLE_SUFFIXES


def requests_in_table(table: Request, needs_gland: bool, channels: Collection[str]) -> list[Request]:
    """Masks in it are read only by a model that cannot do without the gland. To any other they are references."""
    if not (rows := read_case_table(table.scan)):
        raise UserError(f"{table.scan} lists no case. Add a row for each scan.")
    requests: dict[Request, Row] = {}
    finder = ChannelFinder(channels, {}, rows[0].cells, table.scan.parent)
    for row in rows:
        try:
            request = _request_in_row(table, row, needs_gland, finder)
        except UserError as error:
            raise UserError(f"{row.origin}: {error}") from error
        if (first := requests.setdefault(request, row)) is not row:
            raise UserError(f"{row.origin}: its image is also that of case {first.cells['case']!r}. Remove one row.")
    return list(requests)


def _request_in_row(table: Request, row: Row, needs_gland: bool, channels: ChannelFinder) -> Request:
    def path_in(*columns: str) -> Path:
        if not (typed := next(filter(None, map(row.path, columns)), None)):
            raise UserError(f"it has no `{columns[0]}`, which this model needs. Fill it in.")
        return Path(os.path.abspath(resolve_path(table.scan.parent, typed)))

    scan = path_in("image")
    further = channels.of(row, str(scan))
    return replace(
        table,
        scan=scan,
        series=row.cells.get("series") or table.series,
        gland=path_in("gland", "mask") if needs_gland else None,
        channels={name: (Path(os.path.abspath(each.path)), each.part) for name, each in further.items()},
        name=case_folder(row.cells["case"]),
    )


def requests_below(given: Request) -> Iterator[Request | str]:
    """Each axial T2 of a folder tree, and why any file cannot be read. Anything else is one scan."""
    if given.series or not given.scan.is_dir() or not _may_be_tree(given.scan):
        yield given
        return
    from prostaflow.drafting.survey import survey

    found = survey(given.scan)
    scans = [each for each in found if not isinstance(each, str) and not (each.is_mask or each.is_other_contrast)]
    if len(scans) <= 1 and all(each.uids for each in scans) and not any(isinstance(each, str) for each in found):
        yield given  # one examination, with a folder for each series
        return
    yield from (each for each in found if isinstance(each, str))
    yield from (replace(given, scan=each.path, series=each.series or None) for each in scans)


def _may_be_tree(folder: Path) -> bool:
    return any(path.is_dir() or is_volume_file(path) or is_zip(path) for path in folder.iterdir())
