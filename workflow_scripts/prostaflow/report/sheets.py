"""Previews with their masks' outlines, drawn as pixels: a sheet of a thousand cases takes seconds."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import distribution
from math import ceil
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from prostaflow.imaging.appearance import colour

# From Okabe and Ito's palette, which the colour-blind can tell apart.
BLUE, ORANGE, YELLOW = (86, 180, 233), (230, 159, 0), (240, 228, 66)
_LINE_PX, _GAP_PX, _COLUMNS = 18, 8, 4
_FONT = "matplotlib/mpl-data/fonts/ttf/DejaVuSans.ttf"


@dataclass(frozen=True)
class Tile:
    title: str
    preview: np.ndarray
    is_flagged: bool = False


def edges(labels: np.ndarray) -> np.ndarray:
    """The pixels that touch another label within their slice."""
    return np.asarray(
        np.logical_or.reduce([labels != np.roll(labels, by, axis) for by in (1, -1) for axis in (-1, -2)])
    )


def outlined(grey: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """RGB, with each label's edge in its colour."""
    pixels = np.repeat(grey[..., None], 3, axis=-1)
    is_edge = edges(labels)
    for label in range(1, int(labels.max()) + 1):
        pixels[is_edge & (labels == label)] = colour(label)
    return pixels


def write_sheet(heading: Sequence[str], tiles: Sequence[Tile], path: Path) -> None:
    strips = [np.hstack(list(outlined(*tile.preview))) for tile in tiles]
    height, width = np.add(strips[0].shape[:2], [_LINE_PX + _GAP_PX, _GAP_PX]).tolist()
    font, top = _font(), _LINE_PX * len(heading) + _GAP_PX
    sheet_width = max(width * min(_COLUMNS, len(tiles)), *(ceil(font.getlength(line)) + _GAP_PX for line in heading))
    sheet = Image.new("RGB", (sheet_width + _GAP_PX, top + height * ceil(len(tiles) / _COLUMNS)))
    draw = ImageDraw.Draw(sheet)
    for number, line in enumerate(heading):
        draw.text((_GAP_PX, 4 + number * _LINE_PX), line, "white", font)
    for number, (tile, strip) in enumerate(zip(tiles, strips, strict=True)):
        row, column = divmod(number, _COLUMNS)
        left, above = _GAP_PX + column * width, top + row * height
        draw.rectangle((left, above, left + width, above + _LINE_PX), "black")  # hides the end of a long title
        draw.text((left, above), tile.title, YELLOW if tile.is_flagged else "white", font)
        sheet.paste(Image.fromarray(strip), (left, above + _LINE_PX))
    sheet.save(path, compress_level=1)


def _font() -> ImageFont.FreeTypeFont:
    """Matplotlib's, as Pillow's own has no accents."""
    return ImageFont.truetype(str(distribution("matplotlib").locate_file(_FONT)), 13)
