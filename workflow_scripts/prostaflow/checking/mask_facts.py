"""What a reference mask measures, and the signs that it is wrong."""

from typing import Any

import numpy as np
from scipy import ndimage

from prostaflow.imaging.labels import REGIONS
from prostaflow.imaging.volume import Volume, bounding_box

_EDGE_BLUR_MM = 1.5


def measure_mask(image: Volume, mask: np.ndarray, has_zones: bool) -> dict[str, Any]:
    """`mask` has the pipeline's labels, on the image's grid."""
    upright = image.holding(mask).in_lps_order()
    spacing_mm = upright.spacing_mm.round(4)
    labels = upright.voxels[bounding_box(upright.voxels)]
    gland = labels > 0
    zones = {name: labels == label for name, label in REGIONS["zones"].items() if has_zones}
    voxel_ml = np.prod(spacing_mm) / 1000
    pieces = np.sort(np.bincount(ndimage.label(gland, np.ones((3, 3, 3)))[0].ravel())[1:])
    facts = {
        "size": upright.voxels.shape[::-1],
        "spacing_mm": spacing_mm[::-1].tolist(),
        "gland_slices": int(gland.any(axis=(1, 2)).sum()),
        "gland_width_mm": round((spacing_mm * gland.shape)[1:].max(), 1),
        "volumes_ml": {name: round(region.sum() * voxel_ml, 3) for name, region in {"gland": gland, **zones}.items()},
        "islands": len(pieces) - 1,
        "islands_ml": round(pieces[:-1].sum() * voxel_ml, 3),
        "gain_if_reversed": round(_gain_if_reversed(image, mask > 0), 2),
    }
    if zones and all(zone.any() for zone in zones.values()):
        facts |= zone_layout(zones["pz"], zones["cg"], spacing_mm)
    return facts


def zone_layout(pz: np.ndarray, cg: np.ndarray, spacing_mm: np.ndarray) -> dict[str, float]:
    """For zones in LPS order. Both are positive where PZ lies behind CG, and further from the gland's axis."""
    pz_mm, cg_mm = (np.argwhere(zone)[:, 1:] * spacing_mm[1:] for zone in (pz, cg))
    axis_mm = np.concatenate([pz_mm, cg_mm]).mean(axis=0)
    pz_out, cg_out = (np.linalg.norm(points - axis_mm, axis=1).mean() for points in (pz_mm, cg_mm))
    return {
        "pz_behind_mm": round(pz_mm[:, 0].mean() - cg_mm[:, 0].mean(), 1),
        "pz_around_mm": round(pz_out - cg_out, 1),
    }


def _gain_if_reversed(image: Volume, gland: np.ndarray) -> float:
    """How much better the outline would follow the image's edges with its slices reversed."""
    if min(gland.shape) < 2:
        return 0.0
    pixel_mm = image.spacing_mm[1:].round(4).clip(min=0.1)  # a header in metres must not make the blur endless
    box = bounding_box(gland)
    margins = np.ceil(3 * _EDGE_BLUR_MM / pixel_mm).astype(int)
    window = (
        box[0],
        *(slice(max(0, side.start - by), side.stop + by) for side, by in zip(box[1:], margins, strict=True)),
    )

    def slopes(planes: np.ndarray) -> np.ndarray:
        blurred = ndimage.gaussian_filter(planes[window].astype(np.float32), (0, *(_EDGE_BLUR_MM / pixel_mm)))
        down, across = np.gradient(blurred, *pixel_mm, axis=(1, 2))
        return np.asarray(down + 1j * across)

    outline = slopes(gland)
    fits = []
    for voxels in (image.voxels, image.voxels[::-1]):
        edges = slopes(voxels)
        # The squared cosine between the two slopes, which is a half where they have nothing to do with each other.
        weights = np.abs(outline) * np.sqrt(np.abs(edges))
        fits.append(float((np.cos(np.angle(edges * outline.conj())) ** 2 * weights).sum() / (weights.sum() or 1)))
    return fits[1] - fits[0]
