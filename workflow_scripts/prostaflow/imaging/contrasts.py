"""Telling an MR contrast from the words of a header, or of a file's or a channel's name."""

import re

_T2_MAP = r"t2(?:[\W_]*(?:star|map)|\*)"
_PATTERNS = {
    "ADC": r"[de]?adc",
    "diffusion": r"dwi|dw|dti|diff|diffusion|tracew?|hbv|bval|b[ _=]?\d{3,4}",
    "contrast-enhanced": r"dce|ktrans|dyn|dynamic|perfusion",
    "T1": r"t1w?",
    "CT": r"ct",
}


def is_t2(words: str) -> bool:
    return bool(re.search("t2", re.sub(_T2_MAP, "", words.lower())))


def other_contrast(words: str) -> str | None:
    """None for a T2, and for words that name no contrast."""
    if is_t2(words):
        return None
    if re.search(_T2_MAP, words.lower()):
        return "T2* or T2 map"
    named = (
        name for name, pattern in _PATTERNS.items() if re.search(rf"(?<![a-z])({pattern})(?![a-z\d])", words.lower())
    )
    return next(named, None)
