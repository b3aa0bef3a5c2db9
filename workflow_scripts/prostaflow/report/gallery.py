"""The pictures within the report's page: figures, and cases as strips of slices to step through."""

import base64
import io
from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
from PIL import Image

from prostaflow.imaging.previews import close_ups
from prostaflow.imaging.tasks import region_title
from prostaflow.imaging.volume import Volume, bounding_box
from prostaflow.report.sheets import BLUE, ORANGE, edges
from prostaflow.scoring.columns import Row
from prostaflow.scoring.summary import grouped

_SIDE_PX, _MAX_SLICES = 256, 32


@dataclass(frozen=True)
class Example:
    title: str
    case: Row
    scores: str


def ranked_cases(rows: Sequence[Row]) -> list[list[Row]]:
    """One model's in one setup, from the worst. Of the runs that test a case, the first stands for all."""
    cases = [
        [row for row in own if (row["fold"], row["repeat"]) == (own[0]["fold"], own[0]["repeat"])]
        for own in grouped((row for row in rows if row["status"] != "empty_reference"), "cohort", "case").values()
    ]
    return sorted(cases, key=lambda own: fmean(row["dsc_pct"] for row in own))


def typical_examples(cases: Sequence[list[Row]]) -> list[Example]:
    places = {(len(cases) - 1) // 2: "Median", 0: "Worst", len(cases) - 1: "Best"}
    return [_example(title, cases[place]) for place, title in sorted(places.items(), reverse=True)]


def worst_examples(cases: Sequence[list[Row]], count: int) -> list[Example]:
    return list(map(_example, ("Worst", "Second worst", "Third worst")[:count], cases))


def _example(title: str, rows: list[Row]) -> Example:
    return Example(title, rows[0], ", ".join(f"{region_title(row['region'])} {row['dsc_pct']:.1f}" for row in rows))


def strips(reference: Volume, prediction: Volume, image: Volume | None) -> Row:
    """Without an image, only the outlines."""
    upright = reference.in_lps_order()
    masks = [upright.voxels, prediction.on_grid_of(upright).voxels]
    span = bounding_box(masks[0] | masks[1])[0]
    first, stop = max(0, span.start - 1), min(len(masks[0]), span.stop + 1)
    slices = np.arange(first, stop, ceil((stop - first) / _MAX_SLICES))
    grey, *labels = close_ups(image.on_grid_of(upright) if image else upright, masks, slices, _SIDE_PX)
    return {
        "slices": (slices + 1).tolist(),
        "of": len(masks[0]),
        "start": int(np.count_nonzero(labels[0], axis=(1, 2)).argmax()),
        "scan": _address(Image.fromarray(np.vstack(grey)), "jpeg", quality=80) if image else None,
        "reference": _outline(labels[0], BLUE),
        "prediction": _outline(labels[1], ORANGE),
    }


def figure_for_page(path: Path) -> Row:
    """Shown at a little over half its pixels, so that it is sharp."""
    with Image.open(path) as picture:
        return {"address": _address(picture.convert("RGB").quantize(), "png"), "width": round(picture.width * 0.56)}


def _outline(labels: np.ndarray, colour: tuple[int, int, int]) -> str:
    picture = Image.fromarray(np.vstack(list(edges(labels) & (labels > 0))).astype(np.uint8))
    picture.putpalette([0, 0, 0, *colour])
    return _address(picture, "png", transparency=0)


def _address(picture: Image.Image, kind: str, **options: Any) -> str:
    picture.save(content := io.BytesIO(), kind, **options)
    return f"data:image/{kind};base64,{base64.b64encode(content.getvalue()).decode()}"
