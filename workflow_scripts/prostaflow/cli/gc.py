"""`gc`: show, or remove, what no study uses."""

import re
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path

from rich.filesize import decimal

from prostaflow.disk.garbage import Garbage, find_garbage, size_bytes
from prostaflow.disk.uses import DAY_S, other_studies
from prostaflow.engine.claims import announcing_removal
from prostaflow.errors import UserError
from prostaflow.study.ownership import require_own_results
from prostaflow.study.paths import ResultPaths, store_path
from prostaflow.study.settings import read_settings

_SECONDS = {"h": 3600, "d": DAY_S, "w": 7 * DAY_S}


def collect_garbage(study_files: Sequence[Path], older_than: str, removes: bool) -> None:
    age_s = _seconds(older_than)
    for store, named in _by_store(study_files).items():
        with announcing_removal(store) if removes else nullcontext(lambda: None) as renew:
            garbage = find_garbage(store, named, age_s, renew)
            sizes = {kind: size_bytes(paths) for kind, paths in garbage.by_kind.items() if paths}
            refused = garbage.remove(renew) if removes else []
        print(f"In {store}, unused for {older_than} or longer:{'' if sizes else ' nothing'}")
        for kind, size in sizes.items():
            print(f"  {kind:<26}{len(garbage.by_kind[kind]):>8,}{decimal(size):>12}")
        _say_what_stays(garbage, named)
        if refused:
            print(f"Kept: {len(refused):,} of these, which you may not remove, such as {refused[0]}")
        if sizes:
            total = decimal(sum(sizes.values()) - size_bytes(refused))
            print(f"Freed {total}." if removes else f"Nothing was removed. Add --yes to free {total}.")


def _say_what_stays(garbage: Garbage, named: Sequence[ResultPaths]) -> None:
    for use in garbage.uses:
        if use.doubt:
            print(f"Kept: all that {use.paths.study} has used, as {use.doubt}.")
    for folder, place in other_studies(garbage.store, named).items():
        print(f"Kept: all that the study in {place} has used, as {folder} lists.")
    if garbage.untracked_bytes:
        print(
            f"Kept: {decimal(garbage.untracked_bytes)} of an earlier release, whose studies do not say what they use."
        )


def _by_store(study_files: Sequence[Path]) -> dict[Path, list[ResultPaths]]:
    """It reads no case table, so the scans need not be there."""
    found: dict[Path, tuple[Path, list[ResultPaths]]] = {}
    for file in study_files:
        try:
            settings = read_settings(file.absolute(), {})
        except UserError as error:
            raise UserError(f"{file}: {error}") from error
        paths, store = ResultPaths(settings.name), Path(store_path(file.absolute().parent, settings.store))
        require_own_results(file, paths)
        if not (store / "records").is_dir():
            raise UserError(f"{file}: there is no store at {store}. Give the command in the folder where it ran.")
        found.setdefault(store.resolve(), (store, []))[1].append(paths)
    return {store: list(dict.fromkeys(named)) for store, named in found.values()}


def _seconds(age: str) -> float:
    if not (match := re.fullmatch(r"(\d+(?:\.\d+)?)([hdw])", "0d" if age == "0" else age)):
        raise UserError(f"--older-than: {age!r} is no age. Give hours, days or weeks, as in 12h, 30d or 8w.")
    return float(match[1]) * _SECONDS[match[2]]
