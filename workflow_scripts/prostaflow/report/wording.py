"""Lists and ranges in a sentence."""

from collections.abc import Iterable


def listed(parts: Iterable[str]) -> str:
    *first, last = [*parts] or [""]
    return f"{', '.join(first)} and {last}" if first else last


def span(values: Iterable[float]) -> str:
    ordered = sorted(values)
    return " to ".join(
        dict.fromkeys(f"{value:,}" if isinstance(value, int) else f"{value:.3g}" for value in (ordered[0], ordered[-1]))
    )


def counted(numbers: Iterable[int], noun: str) -> str:
    """As in 1 patient, or 13 to 14 patients."""
    shown = span(numbers)
    return f"{shown} {noun}" if shown == "1" else f"{shown} {noun}s"
