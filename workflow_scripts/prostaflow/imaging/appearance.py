"""How a region is named and coloured in a viewer."""

from prostaflow.imaging.tasks import Region

_FULL_NAMES = {"gland": "Prostate", "pz": "Peripheral zone", "cg": "Central gland"}
# Okabe and Ito's, which people with a colour deficiency can tell apart.
_COLOURS = ((86, 180, 233), (230, 159, 0), (0, 158, 115), (204, 121, 167), (240, 228, 66), (213, 94, 0), (0, 114, 178))


def full_name(region: Region) -> str:
    return _FULL_NAMES.get(region.name, region.name)


def colour(label: int) -> tuple[int, int, int]:
    """Red, green and blue, from 0 to 255."""
    return _COLOURS[(max(label, 1) - 1) % len(_COLOURS)]
