"""A cohort's cases, from its table or layout."""

import os
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path

from prostaflow.engine.sources import require_utf8
from prostaflow.errors import UserError
from prostaflow.imaging.channels import Part
from prostaflow.imaging.labels import IGNORE
from prostaflow.imaging.tasks import GLAND, ZONES, Task
from prostaflow.study.case_table import FILE_COLUMNS, Row, column_name, read_case_table
from prostaflow.study.channels import ChannelFile, ChannelFinder
from prostaflow.study.data_sets import DATA_SETS
from prostaflow.study.dataset_json import ChannelNames
from prostaflow.study.id_columns import names_patient
from prostaflow.study.layouts import LAYOUTS, Listing, phantom_rows
from prostaflow.study.paths import ResultPaths, case_folder, resolve_path
from prostaflow.study.settings import CohortSettings, same_but_for_case
from prostaflow.study.spelling import natural_order, nearly_same
from prostaflow.study.validation import suggest

_MAX_ID_BYTES = 200
_CONFIRMED = ("", "ok", "yes", "y", "x", "done", "confirmed", "true")


@dataclass(frozen=True, eq=False)
class Case:
    cohort: str
    id: str
    patient: str
    """As its table has it, or else its own id. `patients.py` decides who is really one person."""
    ids: dict[str, str]
    """Its filled-in cells that name the patient, by column."""
    files: dict[str, str]
    """Paths by column."""
    series: str | None
    fold: int | None
    row: Row
    channels: dict[str, ChannelFile]
    """Those that some model sees, but for the T2."""

    def __str__(self) -> str:
        return f"case {self.id!r} of cohort {self.cohort}"

    @property
    def key(self) -> str:
        """Its name within the study."""
        return f"{self.cohort}/{self.id}"


@dataclass(frozen=True)
class Cohort:
    name: str
    settings: CohortSettings
    task: Task
    """The study's. In a cascade it is `zones`, or `gland` if it has none. A cohort that only pre-trains has `gland`."""
    source: str
    """Its table or folder."""
    folder: Path
    """What its rows' paths are relative to."""
    labels: dict[str, list[int | str]]
    channel: int | None
    cases: list[Case]
    """In the order of their ids, so that the order of a table's rows decides nothing."""
    refused: list[tuple[str, str]]
    """The id and the problem of each row that is no case. A study has none."""

    @property
    def is_synthetic(self) -> bool:
        return self.settings.layout == "phantoms"


def load_cohort(
    name: str,
    settings: CohortSettings,
    task: Task,
    study_folder: Path,
    paths: ResultPaths,
    channels_for: Callable[[Task], Collection[str]] = lambda task: (),
) -> Cohort:
    """`channels_for` gives those that are needed, once the cohort's own task is known."""
    try:
        source, folder, listing = _find_rows(name, settings, study_folder, paths)
        labels = _labels(settings, listing, task)
        rows = _selected(listing.rows, settings)
        if task.stages:
            task = ZONES if "cg" in labels or "pz" in labels or any(row.cells.get("cg") for row in rows) else GLAND
        _require_regions(task, labels, rows[0].cells)
        cases, refused, channel_names = [], [], ChannelNames()
        parts = {channel: Part(volume=number) for channel, number in listing.volumes.items()}
        parts |= {channel: Part(**dict(each)) for channel, each in settings.channels.items()}
        channels = ChannelFinder(channels_for(task), parts, listing.rows[0].cells, folder)
        for row in rows:
            try:
                case = _case(name, row, folder, task, channels, must_exist=settings.layout != "phantoms")
                if not settings.any_contrast:
                    channel_names.require_t2(case.files["image"], listing.channel)
                cases.append(case)
            except UserError as error:
                refused.append((row.cells["case"], f"{row.origin}, case {row.cells['case']!r}: {error}"))
        _require_consistent(cases, task, labels)
    except UserError as error:
        raise UserError(f"cohorts.{name}: {error}") from error
    cases.sort(key=lambda case: natural_order(case.id))
    return Cohort(name, settings, task, source, folder, labels, listing.channel, cases, refused)


def _find_rows(
    name: str, settings: CohortSettings, study_folder: Path, paths: ResultPaths
) -> tuple[str, Path, Listing]:
    if settings.scanner and settings.patients:
        listing = Listing(phantom_rows(settings.scanner, settings.patients), {"pz": [1], "cg": [2]})
        return f"phantoms {settings.scanner}", Path(paths.phantoms(name)), listing
    source = Path(resolve_path(study_folder, settings.cases or settings.path or ""))
    if settings.layout in DATA_SETS and not source.exists():
        raise UserError(f"path: {source} does not exist. Check it, or get the data with `prostaflow fetch`.")
    if settings.layout:
        return os.path.realpath(source), source.resolve(), LAYOUTS[settings.layout](source, settings.channel)
    return os.path.realpath(source), source.parent.resolve(), Listing(read_case_table(source), {}, settings.channel)


def _labels(settings: CohortSettings, listing: Listing, task: Task) -> dict[str, list[int | str]]:
    given = {str(region): values for region, values in settings.labels.items()}
    if given.keys() - {IGNORE}:
        return given
    if task.own_regions:
        others = {name.lower().replace(" ", "_"): [number] for name, number in listing.other_labels.items()}
        return {**others, **listing.labels, **given}
    if listing.other_labels and not listing.labels:
        raise UserError(f"its dataset.json names no gland or zone, but {listing.other_labels}. Give `labels`.")
    known = listing.labels or {"gland": [1]}
    ignored = given.get(IGNORE, [])
    return {region: [value for value in values if value not in ignored] for region, values in known.items()} | given


def _require_regions(task: Task, labels: Collection[str], columns: Collection[str]) -> None:
    """Else a region that the cohort does not label would be learned as absent."""
    known = {*columns, *(labels if "mask" in columns else ())}
    for region in task.own_regions:
        if region not in known and not (region == "pz" and "gland" in columns and "cg" in task.own_regions):
            raise UserError(
                f"labels: nothing says what `{region}` is. Give its number in the `mask` files, as in "
                f"{{{region}: 1}}, or a column `{region}` with a file for each case that has it."
            )


def _selected(rows: list[Row], settings: CohortSettings) -> list[Row]:
    if not rows:
        raise UserError("the case table has no rows. Add one for each case.")
    for typed, wanted in settings.where.items():
        column = column_name(typed)
        if column not in rows[0].cells:
            raise UserError(f"where: the table has no column `{typed}`. {suggest(typed, rows[0].cells)}")
        present = {row.cells[column] for row in rows}
        for value in wanted:
            if value not in present:
                raise UserError(f"where: no row has {typed} = {value!r}. {suggest(value, present)}")
            for other in sorted(present.difference(wanted)):
                if nearly_same(value, other, column):
                    raise UserError(
                        f"where: the column `{typed}` holds both {value!r} and {other!r}, whose rows would be left "
                        "out. Spell them in one way, list both, or make them clearly different."
                    )
        rows = [row for row in rows if row.cells[column] in wanted]
    if not any(ids := {row.cells["case"] for row in rows}):
        raise UserError("the column `case` is empty. Give each row an id.")
    for case in settings.exclude:
        if case not in ids:
            raise UserError(f"exclude: no case is named {case!r}. {suggest(case, ids)}")
    if ids <= settings.exclude.keys():
        raise UserError("exclude: no case is left.")
    return [row for row in rows if row.cells["case"] not in settings.exclude]


def _case(cohort: str, row: Row, folder: Path, task: Task, channels: ChannelFinder, must_exist: bool) -> Case:
    cells = row.cells
    require_utf8(cells["case"])  # a layout takes it from a file's name
    if not 0 < len(case_folder(cells["case"]).encode()) <= _MAX_ID_BYTES:
        raise UserError(f"`case` must hold an id of at most {_MAX_ID_BYTES} bytes.")
    if cells.get("confirm", "").casefold() not in _CONFIRMED:
        raise UserError(f"`confirm` still says {cells['confirm']!r}. Settle that, then empty the cell.")
    columns = dict.fromkeys((*FILE_COLUMNS, *task.own_regions))
    files = {column: resolve_path(folder, row.path(column)) for column in columns if cells.get(column)}
    if "image" not in files:
        raise UserError("`image` is empty. Give a scan's file or DICOM folder.")
    _require_masks(files.keys() - {"image"}, cells, task)
    channel_files = channels.of(row, files["image"])
    for column, path in (files | {name: each.path for name, each in channel_files.items()}).items():
        if must_exist and not os.path.exists(path):
            raise UserError(f"its {column} {path} does not exist. Paths in a table are relative to the table.")
    fold = re.fullmatch(r"([0-9]{1,5})(?:[.,]0+)?", cells.get("fold", ""))
    if cells.get("fold") and not fold:
        raise UserError(f"`fold` is {cells['fold']!r}, where a whole number from 0 was expected.")
    patient = cells.get("patient") or cells["case"]
    ids = {column: cell for column, cell in cells.items() if cell and names_patient(column)}
    series = cells.get("series") or None
    return Case(cohort, cells["case"], patient, ids, files, series, int(fold[1]) if fold else None, row, channel_files)


def _require_masks(filled: set[str], columns: Collection[str], task: Task) -> None:
    if task.own_regions:
        if "mask" in columns and "mask" not in filled:
            raise UserError("`mask` is empty. If the case has none of the regions, give a mask of zeros.")
        return
    allowed = [{"mask"}, {"mask", "gland"}, {"pz", "cg"}, {"gland", "cg"}, {"gland", "pz", "cg"}]
    if filled not in ([*allowed, {"gland"}] if task == GLAND else allowed):
        alone = "`gland`; " if task == GLAND else ""
        raise UserError(f"for the {task.name} task, fill in one of: `mask`; {alone}`pz` and `cg`; `gland` and `cg`.")


def _require_consistent(cases: list[Case], task: Task, labels: dict[str, list[int | str]]) -> None:
    seen = set()
    for case in cases:
        if case.id in seen:
            raise UserError(f"case {case.id!r} is listed twice. Give each scan its own id, and one `patient` to both.")
        seen.add(case.id)
    if clash := same_but_for_case(case.id for case in cases):
        raise UserError(f"the cases {clash}, so they would share a folder on some systems. Rename one.")
    if task.zones and any("mask" in case.files for case in cases) and "cg" not in labels:
        raise UserError(
            f"labels: the {task.name} task needs to know which number is which zone, such as {{pz: 1, cg: 2}}."
        )
