"""What a reference mask measures, and the signs that it is wrong."""

from math import ceil

import numpy as np
from scipy import ndimage

from prostaflow.checking.problems import Measurements, ZoneLayout
from prostaflow.imaging.tasks import CG, PZ, Task
from prostaflow.imaging.volume import Volume, bounding_box

_EDGE_BLUR_MM = 1.5


def measure_mask(image: Volume, mask: np.ndarray, task: Task) -> Measurements:
    """`mask` has the pipeline's labels, on the image's grid."""
    upright = image.holding(mask).in_lps_order()
    spacing_mm = upright.spacing_mm.round(4)
    labels = upright.voxels[bounding_box(upright.voxels)]
    gland = labels > 0
    zones = {zone.name: zone.within(labels) for zone in task.regions if zone.label}
    voxel_ml = np.prod(spacing_mm) / 1000
    has_both_zones = all(zone.name in zones and zones[zone.name].any() for zone in (PZ, CG))
    regions = zones if task.own_regions else {"gland": gland, **zones}
    # A user's own regions, such as lesions, need be neither one body nor along the image's edges.
    is_one_body = not task.own_regions
    pieces = (
        np.sort(np.bincount(ndimage.label(gland, np.ones((3, 3, 3)))[0].ravel())[1:]) if is_one_body else np.ones(1)
    )
    has_outline = gland.any() and (is_one_body or not zones.keys().isdisjoint(("gland", "cg")))
    return Measurements(
        **vars(zone_layout(zones[PZ.name], zones[CG.name], spacing_mm)) if has_both_zones else {},
        size=list(upright.voxels.shape[::-1]),
        spacing_mm=spacing_mm[::-1].tolist(),
        gland_slices=int(gland.any(axis=(1, 2)).sum()),
        gland_width_mm=round((spacing_mm * gland.shape)[1:].max(), 1),
        volumes_ml={name: round(region.sum() * voxel_ml, 3) for name, region in regions.items()},
        islands=len(pieces) - 1,
        islands_ml=round(pieces[:-1].sum() * voxel_ml, 3),
        gain_if_reversed=round(_gain_if_reversed(image, mask > 0), 2) if has_outline else 0.0,
    )


def zone_layout(pz: np.ndarray, cg: np.ndarray, spacing_mm: np.ndarray) -> ZoneLayout:
    """For zones in LPS order."""
    pz_mm, cg_mm = (np.argwhere(zone)[:, 1:] * spacing_mm[1:] for zone in (pz, cg))
    axis_mm = np.concatenate([pz_mm, cg_mm]).mean(axis=0)
    pz_out, cg_out = (np.linalg.norm(points - axis_mm, axis=1).mean() for points in (pz_mm, cg_mm))
    return ZoneLayout(round(pz_mm[:, 0].mean() - cg_mm[:, 0].mean(), 1), round(pz_out - cg_out, 1))


def _gain_if_reversed(image: Volume, mask: np.ndarray) -> float:
    """How much better the outline would follow the image's edges with its slices reversed."""
    slices, *box = bounding_box(mask)
    pixel_mm = image.spacing_mm[1:].round(4).clip(min=0.1)  # a header in metres must not make the blur endless
    (rows, row_blur, row_slope), (columns, column_blur, column_slope) = map(_filters, box, mask.shape[1:], pixel_mm)

    def slopes(planes: np.ndarray) -> np.ndarray:
        planes = planes[slices, rows, columns].astype(np.float32)
        return np.stack([row_slope @ planes @ column_blur.T, row_blur @ planes @ column_slope.T])

    outline = slopes(mask)
    fits = []
    for edges in map(slopes, (image.voxels, image.voxels[::-1])):
        outline_size, edge_size = (np.sqrt((each**2).sum(axis=0)) + 1e-9 for each in (outline, edges))
        # The squared cosine between the two slopes, which is a half where they have nothing to do with each other.
        cosines = (outline * edges).sum(axis=0) / outline_size / edge_size
        fits.append(float(np.average(cosines**2, weights=outline_size * np.sqrt(edge_size))))
    return fits[1] - fits[0]


def _filters(gland: slice, length: int, pixel_mm: float) -> tuple[slice, np.ndarray, np.ndarray]:
    """A window around the gland, and matrices that give its blurred values and slopes at points a blur apart."""
    blur_px = max(0.5, _EDGE_BLUR_MM / pixel_mm)
    window = slice(max(0, gland.start - ceil(3 * blur_px)), min(length, gland.stop + ceil(3 * blur_px)))
    pixels = np.arange(window.stop - window.start)
    offsets = pixels - np.linspace(0, pixels[-1], ceil(len(pixels) / max(1, blur_px)))[:, None]
    blur = np.where(np.abs(offsets) <= 4 * blur_px, np.exp(-((offsets / blur_px) ** 2) / 2), 0)
    blur /= blur.sum(axis=1, keepdims=True)
    slope = blur * (offsets - (blur * offsets).sum(axis=1, keepdims=True)) / blur_px**2 / pixel_mm
    return window, blur.astype(np.float32), slope.astype(np.float32)
