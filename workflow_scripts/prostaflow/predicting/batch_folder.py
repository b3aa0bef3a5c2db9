"""The folder that `predict` writes to, which several calls may share, one after the other or at once."""

import fcntl
import os
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from itertools import count
from pathlib import Path

from prostaflow.engine.files import digest_file, read_json, rename, replacing, write_json
from prostaflow.engine.set_aside import SET_ASIDE, set_aside
from prostaflow.errors import UserError
from prostaflow.imaging.formats.names import stem
from prostaflow.imaging.tasks import REGIONS
from prostaflow.predicting.requests import Request
from prostaflow.report.csv_files import read_csv, write_csv
from prostaflow.scoring.columns import Row

MASK, PICTURE, SEG, SLICER = ENDINGS = ".nii.gz", ".png", ".seg.dcm", ".seg.nrrd"
_NUMBERS = (*(f"{name}_ml" for name in REGIONS), "pz_ratio", *(f"{name}_disagreement_pct" for name in REGIONS))
_COLUMNS = ("name", "status", *_NUMBERS, "remarks", "scan", "series", "model", "use")
_TABLE, _LEDGER, _LOCK = "volumes.csv", ".written.json", ".lock"


class BatchFolder:
    """As it was when read. Its ledger has the digest of each file written, and of each row's scan and request."""

    def __init__(self, path: Path) -> None:
        self.path, table = path, path / _TABLE
        # A model's own regions have their columns after these.
        header = table.read_bytes().partition(b"\n")[0].strip().decode(errors="replace") if table.exists() else None
        if header is not None and not re.fullmatch(rf"{','.join(_COLUMNS)}(,[^,]+_(ml|disagreement_pct))*", header):
            raise UserError(f"{table} is not as `predict` wrote it, and would be overwritten. Choose another --out.")
        self.rows: dict[str, Row] = {row["name"]: row for row in read_csv(table)} if table.exists() else {}
        ledger = read_json(path / _LEDGER) or {}
        self._files: dict[str, str] = ledger.get("files", {})
        self._scans: dict[str, str] = ledger.get("scans", {})
        self._requests: dict[str, str] = ledger.get("requests", {})

    def names(self, requests: Sequence[Request]) -> dict[Request, str]:
        """After the file or folder, with as many parents' names as tell it from the others, an earlier call's too."""
        known = {(row["scan"], row["series"]): name for name, row in self.rows.items()}
        names = {each: known[place] for each in requests if (place := (shown(each.scan), each.part)) in known}
        taken = set(map(str.casefold, self.rows))
        for parents in range(max(len(each.scan.parts) for each in requests)):
            wishes = {each: _name_with_parents(each, parents) for each in requests if each not in names}
            wanted = Counter(map(str.casefold, wishes.values()))
            for each, name in wishes.items():
                if wanted[name.casefold()] == 1 and name.casefold() not in taken:
                    names[each] = name
            taken.update(map(str.casefold, names.values()))
        for each in (each for each in requests if each not in names):  # such as t2.mhd and t2.nii in one folder
            numbered = (f"{_name_with_parents(each, 0)}_{number}" for number in count(1))
            names[each] = next(name for name in numbered if name.casefold() not in taken)
            taken.add(names[each].casefold())
        return {each: names[each] for each in requests}

    def refuse_overwriting(self, names: Mapping[Request, str]) -> None:
        """An input, or a file that no earlier call wrote."""
        read = {os.path.realpath(path) for each in names for path in (each.scan, *each.other_inputs)}
        for name in names.values():
            for path in self._files_of(name):
                if os.path.realpath(path) in read:
                    raise UserError(f"{path} is an input, and would be overwritten. Choose another --out.")
                if name not in self.rows and path.name not in self._files:
                    raise UserError(f"{path} exists, and would be overwritten. Choose another --out.")

    def has_result(self, name: str, request_digest: str, endings: Sequence[str]) -> bool:
        """Of this very request, in files that are still as `predict` wrote them."""
        if not self._is_segmented(name) or self._requests.get(name) != request_digest:
            return False
        files = [self.path / f"{name}{ending}" for ending in endings]
        return all(file.is_file() and digest_file(file) == self._files.get(file.name) for file in files)

    def add(self, row: Row, scan_digest: str, request_digest: str, drafts: Mapping[str, Path]) -> None:
        """`drafts` has the new files by their endings."""
        name, digests = row["name"], {ending: digest_file(draft) for ending, draft in drafts.items()}
        if self._scans.get(name, scan_digest) != scan_digest:
            self._set_aside(self._files_of(name), "they are of the scan that had this path before")
        earlier = {ending: path for ending in ENDINGS if os.path.lexists(path := self.path / f"{name}{ending}")}
        found = {ending: digest_file(path) if path.is_file() else "" for ending, path in earlier.items()}
        replaced = [each for each in drafts if each in earlier and found[each] != digests[each]]
        edited = [earlier[each] for each in replaced if found[each] != self._files.get(earlier[each].name)]
        self._set_aside(edited, "they are not as `predict` wrote them")
        if self._files.get(f"{name}{MASK}") != digests[MASK]:
            self._set_aside([earlier[each] for each in earlier if each not in drafts], "they are of an earlier mask")
        # In this order, the next call can go on wherever this one is killed.
        self._files |= {f"{name}{ending}": digest for ending, digest in digests.items()}
        self._requests.pop(name, None)
        self._write_ledger()
        for ending, draft in drafts.items():
            rename(draft, self.path / f"{name}{ending}")
        self._scans[name], self._requests[name] = scan_digest, request_digest
        self._write(row)

    def add_failure(self, row: Row, scan_digest: str | None) -> None:
        """An earlier result stays if it is of this very scan, or if no scan has its path now."""
        name = row["name"]
        is_segmented = self._is_segmented(name)
        if is_segmented and scan_digest in (None, self._scans.get(name)):
            return
        if is_segmented:
            self._set_aside(self._files_of(name), "they are of the scan that had this path before")
        self._write(row)

    def _is_segmented(self, name: str) -> bool:
        return name in self.rows and self.rows[name]["status"] != "failed"

    def _files_of(self, name: str) -> list[Path]:
        return list(filter(os.path.lexists, (self.path / f"{name}{ending}" for ending in ENDINGS)))

    def _set_aside(self, files: Sequence[Path], why: str) -> None:
        set_aside(files, self.path, self.path / SET_ASIDE, why)

    def _write(self, row: Row) -> None:
        table = self.path / _TABLE
        self.rows[row["name"]] = row
        with replacing(table) as draft:
            write_csv(draft, list(self.rows.values()), decimals=3, columns=_COLUMNS)
            if table.exists() and digest_file(table) != self._files.get(_TABLE):
                self._set_aside([table], "it is not as `predict` wrote it")
            self._files[_TABLE] = digest_file(draft)
        self._write_ledger()

    def _write_ledger(self) -> None:
        write_json(self.path / _LEDGER, {"files": self._files, "scans": self._scans, "requests": self._requests})


@contextmanager
def locked(path: Path) -> Iterator[BatchFolder]:
    """The folder as it is now, while no other call can change it. The lock ends with its process."""
    with (path / _LOCK).open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield BatchFolder(path)


def read_folder(path: Path) -> BatchFolder:
    """Creates nothing, not even the lock, as the folder may yet be refused."""
    with locked(path) if (path / _LOCK).exists() else nullcontext(BatchFolder(path)) as folder:
        return folder


def shown(text: object) -> str:
    """With the bytes of a file's name that are not UTF-8 as \\xNN."""
    return os.fsencode(str(text)).decode(errors="backslashreplace")


def _name_with_parents(request: Request, count: int) -> str:
    if request.name:
        return request.name
    parents = request.scan.parts[1:-1]
    return shown("_".join([*parents[max(0, len(parents) - count) :], stem(request.scan)])).replace("\\", "%")
