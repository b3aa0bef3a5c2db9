"""Empty slices inside a region, as are left where only every second slice was drawn."""

from itertools import pairwise

import numpy as np

from prostaflow.imaging.volume import Volume, bounding_box

# Slices that hold less of a region than this are a stray island, and no side of a gap.
_STRAY_SHARE = 0.01


def find_gaps(region: Volume) -> list[tuple[int, int, int]]:
    """Each as its axis, and the drawn slices on either side."""
    box = bounding_box(region.voxels)
    gaps = []
    for axis in range(3):
        planes = np.moveaxis(region.voxels[box], axis, 0)
        areas = np.count_nonzero(planes, axis=(1, 2))
        drawn = np.flatnonzero(areas)
        runs = np.split(drawn, np.flatnonzero(np.diff(drawn) > 1) + 1)
        runs = [run for run in runs if areas[run].sum() > _STRAY_SHARE * areas.sum()]
        gaps += [
            (axis, box[axis].start + before[-1], box[axis].start + after[0])
            for before, after in pairwise(runs)
            if (planes[before[-1]] & planes[after[0]]).any()
        ]
    return gaps


def with_gaps_filled(region: Volume) -> Volume:
    """An outline moves evenly from one drawn slice to the next."""
    from scipy.ndimage import distance_transform_edt  # slow to import, and seldom needed

    voxels = region.voxels.copy()
    for axis, before, after in find_gaps(region):
        planes, pixel_mm = np.moveaxis(voxels, axis, 0), np.delete(region.spacing_mm, axis)
        first_mm, last_mm = (
            (distance_transform_edt(plane, pixel_mm) - distance_transform_edt(~plane, pixel_mm))[1:-1, 1:-1]
            for plane in (np.pad(planes[before], 1), np.pad(planes[after], 1))
        )
        for index in range(before + 1, after):
            planes[index] |= first_mm * (after - index) + last_mm * (index - before) > 0
    return region.holding(voxels)
