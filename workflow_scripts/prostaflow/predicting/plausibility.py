"""What no prostate looks like. These doubts need no second fold."""

from collections.abc import Mapping

import numpy as np
from scipy import ndimage

from prostaflow.checking.measurements import zone_layout
from prostaflow.imaging.tasks import CG, PZ
from prostaflow.imaging.volume import Volume, bounding_box

_GLAND_ML, _GLAND_MM = (8, 400), (15, 130)
_LEAST_SHARE = {"cg": 0.1, "pz": 0.02}
_MOST_IN_OTHER_PIECES = 0.1
# Of its box. A ball fills 0.52.
_LEAST_FILLED = 0.25


def implausibilities(mask: Volume, volumes_ml: Mapping[str, float]) -> list[str]:
    """Of a mask that is not empty."""
    upright = mask.in_lps_order()
    labels, gland_ml = upright.voxels[bounding_box(upright.voxels)], volumes_ml["gland"]
    extent_mm = upright.spacing_mm * labels.shape
    pieces = np.bincount(ndimage.label(labels, np.ones((3, 3, 3)))[0].ravel())[1:]
    doubts = []
    if not _GLAND_ML[0] <= gland_ml <= _GLAND_ML[1]:
        doubts.append(f"a gland of {gland_ml:.1f} ml is implausible")
    elif pieces.max() < (1 - _MOST_IN_OTHER_PIECES) * pieces.sum():
        doubts.append("the gland is in several pieces")
    elif extent_mm.min() < _GLAND_MM[0] or extent_mm.max() > _GLAND_MM[1] or pieces.sum() < _LEAST_FILLED * labels.size:
        doubts.append("the mask does not have a gland's shape")
    zones = [zone for zone in _LEAST_SHARE if zone in volumes_ml]
    small = [zone for zone in zones if volumes_ml[zone] < _LEAST_SHARE[zone] * gland_ml]
    doubts += [f"a {zone.upper()} of {volumes_ml[zone]:.1f} ml is implausible" for zone in small]
    if zones and not small and zone_layout(PZ.within(labels), CG.within(labels), upright.spacing_mm).is_swapped:
        doubts.append("the PZ lies in front of the CG and within it")
    return doubts
