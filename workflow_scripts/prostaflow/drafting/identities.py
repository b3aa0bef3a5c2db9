"""A short id for each scan, and which scans are one patient's, from their paths and DICOM ids."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from prostaflow.imaging.formats.names import stem

Parts = tuple[str, ...]
_MAX_ID_LENGTH = 24
_VISIT = re.compile(
    r"(?<![^\W_])(?:ses-[^\W_]+|run-\d+|(?:session|visit|study|exam|scan|mri?|timepoint|tp|v|month|week|year)[ _-]?\d+"
    r"|(?:baseline|bl|follow[ _-]?up|fu|pre|post|initial|repeat)(?:[ _-]?(?:op|rt|treatment|biopsy|\d+))?"
    r"|(?:19|20)\d\d[_.-]?[01]\d[_.-]?[0-3]\d|\d\d[.-]\d\d[.-](?:19|20)\d\d)(?![^\W_])"
)
_MAY_COUNT_CASES = re.compile(r"study|exam|scan|mr|v[ _-]?\d|\d")
# Two long numbers are a patient's and a study's, as in PI-CAI.
_PATIENT = re.compile(r"(?<![^\W_])(?:sub-[^\W_]+|(?:patient|pat|pt|subject|subj|p)[ _-]?\d+|\d{4,}(?=_\d{5,}))")
_GROUP = re.compile(r"(?:site|cent(?:er|re)|hospital|batch|fold|part|set|scanner|vendor|cohort|group)[ _-]?\w+")


def own_parts(paths: Sequence[Path], root: Path) -> list[Parts]:
    """The shortest start of each path that is its own, without the folders that all share."""
    whole = [(*path.relative_to(root.parent).parts[:-1], stem(path)) for path in paths]
    shared = 1
    while shared < min(map(len, whole)) - 1 and len(whole) > 1 and len({path[shared] for path in whole}) == 1:
        shared += 1
    starts = Counter(path[:length] for path in whole for length in range(len(path) + 1))
    lengths = (next((n for n in range(shared + 1, len(path)) if starts[path[:n]] == 1), len(path)) for path in whole)
    return [path[shared:length] or path for path, length in zip(whole, lengths, strict=True)]


def case_ids(paths: Sequence[Parts]) -> list[str]:
    """Without what a file's name repeats of its folder's, or all names end in. A long one gives way to a number."""
    ids = ["_".join([*(part for part, after in pairwise(path) if part not in after), path[-1]]) for path in paths]
    while len(ids) > 1 and (ending := _shared_ending(ids)):
        ids = [case.removesuffix(ending) for case in ids]
    ids = [case.lstrip("=+-@' ") for case in ids]
    ids = [case if 0 < len(case) <= _MAX_ID_LENGTH else f"case{number:03}" for number, case in enumerate(ids, 1)]
    totals, seen = Counter(map(str.casefold, ids)), Counter[str]()
    for number, case in enumerate(ids):
        seen[case.casefold()] += 1
        ids[number] = f"{case}_{seen[case.casefold()]}" if totals[case.casefold()] > 1 else case
    return ids


def _shared_ending(ids: Sequence[str]) -> str:
    """Such as `_t2w`. A name that its folder tells apart has none, so it is enough that those with one agree."""
    endings = {found[0] for case in ids if (found := re.search(r"(?<=.)[_ -][^\W_]*[^\W\d_][^\W_]*$", case))}
    return next((ending for ending in endings if len(endings) == 1 and not _VISIT.search(ending.lower())), "")


def patients(paths: Sequence[Parts], dicom_ids: Sequence[str]) -> tuple[list[int], dict[int, int]]:
    """For each scan, the first of its patient's. Also, for a scan that may be an earlier one's patient's, that one."""
    # An anonymiser may give everybody one id.
    has_ids = len(set(dicom_ids)) > 1 or len(paths) <= 2
    first = list(range(len(paths)))
    owners: dict[tuple[str, str], int] = {}
    for number, (path, dicom_id) in enumerate(zip(paths, dicom_ids, strict=True)):
        for key in (("path", _patient_in(path)), ("DICOM", dicom_id if has_ids else "")):
            if key[1]:
                low, high = sorted((first[owners.setdefault(key, number)], first[number]))
                first = [low if each == high else each for each in first] if low != high else first
    starts = defaultdict(list)
    for number, path in enumerate(paths):
        if not (has_ids and dicom_ids[number]) and (start := _start_like_an_id(path)):
            starts[start].append(number)
    groups = [group for group in starts.values() if len(group) < len(paths)]
    return first, {number: group[0] for group in groups for number in group if first[number] != first[group[0]]}


def _patient_in(path: Parts) -> str:
    """The path up to the patient's name, or up to the visit's. Empty if it has neither."""
    text = "/".join(path).lower()
    if named := _PATIENT.search(text):
        return text[: named.end()]
    for visit in _VISIT.finditer(text):
        start = text[: visit.start()].rstrip("/_- ")
        # `train/scan1` and `train/scan2` are two patients, but `smith/baseline` is a visit.
        if _is_id(start.rpartition("/")[2]) or (start and not _MAY_COUNT_CASES.match(visit[0])):
            return start
    return ""


def _start_like_an_id(path: Parts) -> str:
    """The path up to the first word with a number in it, if more follows."""
    text = "/".join(path).lower()
    for word in re.finditer(r"[^/_]+(?=[/_])", text):
        if _is_id(word[0]):
            return text[: word.end()]
    return ""


def _is_id(word: str) -> bool:
    return bool(re.search(r"\d", word)) and not _GROUP.fullmatch(word)
