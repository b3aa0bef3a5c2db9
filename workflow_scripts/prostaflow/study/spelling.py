"""Recognising one id or value in the ways that people and spreadsheets spell it."""

import re
import unicodedata
from difflib import SequenceMatcher

Words = tuple[str, ...]
# Separators count only between two words, so that -1 is not 1.
_SEPARATORS = re.compile(r"(?<=[^\W_])[\s_.,\u2010-\u2015-]+(?=[^\W_])")
_PLACEHOLDER = re.compile(r"(anon[a-z]*|deident[a-z]*|unknown|removed|none|null|na|patient|id|synthetic|x|0)*")
# A hospital's or a national number, which is written with and without breaks.
_DIGITS_OF_A_LONG_NUMBER = 6


def natural_order(text: str) -> tuple[list[str], str]:
    """Sorts Case2 before Case10."""
    return [part.zfill(20) if part.isdecimal() else part for part in re.split(r"(\d+)", text)], text


def words(text: str) -> Words:
    """The same for `P 7`, `p-007` and `P7`, and for `7` and `7.0`."""
    text = unicodedata.normalize("NFKC", text).casefold().strip()
    text = re.sub(r"^(\d+)[.,]0{1,2}$", r"\1", text)
    parts = re.findall(r"\d+|[^\W\d_]+|\S", _SEPARATORS.sub(" ", text))
    return tuple((part.lstrip("0") or "0") if part.isdecimal() else part for part in parts)


def spellings(patient_id: str) -> set[Words]:
    """Two ids are the same if they have one of these in common."""
    found = {words(patient_id)}
    if len(re.findall(r"\d", patient_id)) >= _DIGITS_OF_A_LONG_NUMBER:
        found.add(words(_SEPARATORS.sub("", patient_id)))
    return found


def is_placeholder(patient_id: str) -> bool:
    """What an anonymiser, or a person who does not know the id, writes in its place."""
    return bool(_PLACEHOLDER.fullmatch(re.sub(r"[\W_]", "", patient_id.casefold())[:40]))


def nearly_same(first: str, second: str, column: str) -> bool:
    """Two cells of `column` that probably mean the same, such as `b` and `Site B`, or `Radboud` and `Radbound`."""
    heading = "".join(words(column))
    bare_first, bare_second = (_without_heading(words(text.rstrip(".,;\0")), heading) for text in (first, second))
    return bare_first == bare_second or _is_typo("".join(bare_first), "".join(bare_second))


def _without_heading(cell: Words, heading: str) -> Words:
    rest = (cell[0].removeprefix(heading), *cell[1:]) if cell else ()
    return tuple(filter(None, rest)) or cell


def _is_typo(first: str, second: str) -> bool:
    # Names of a series differ in a number or in their last letter: hospital_a and hospital_b.
    if not (first + second).isalpha() or first[:-1] in (second, second[:-1]) or second[:-1] == first:
        return False
    return abs(len(first) - len(second)) <= 1 and SequenceMatcher(None, first, second).ratio() >= 0.85
