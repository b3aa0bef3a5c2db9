"""How a region is named and coloured in a viewer."""

from collections.abc import Sequence

from prostaflow.imaging.tasks import Region

_FULL_NAMES = {"gland": "Prostate", "pz": "Peripheral zone", "cg": "Central gland"}
# Okabe and Ito's, which people with a colour deficiency can tell apart.
_COLOURS = {
    "blue": (86, 180, 233),
    "orange": (230, 159, 0),
    "green": (0, 158, 115),
    "pink": (204, 121, 167),
    "yellow": (240, 228, 66),
    "red": (213, 94, 0),
    "dark blue": (0, 114, 178),
}


def full_name(region: Region) -> str:
    return _FULL_NAMES.get(region.name, region.name)


def colour(label: int) -> tuple[int, int, int]:
    """Red, green and blue, from 0 to 255."""
    return _COLOURS[_colour_name(label)]


def colour_key(regions: Sequence[Region]) -> str:
    in_order = sorted(regions, key=lambda region: region.label)
    return f"Colours: {', '.join(f'{region.title} {_colour_name(region.label)}' for region in in_order)}."


def _colour_name(label: int) -> str:
    return list(_COLOURS)[(max(label, 1) - 1) % len(_COLOURS)]
