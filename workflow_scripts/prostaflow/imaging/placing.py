"""Putting a mask on its scan's grid."""

import numpy as np

from prostaflow.errors import UserError
from prostaflow.imaging.volume import Volume

_MAX_LOST = 0.1


class OtherGridError(UserError):
    """A mask's grid differs from its scan's by more than rounding."""


def on_grid(mask: Volume, image: Volume, way: str, may_be_part: bool = False) -> np.ndarray:
    """`way` is a cohort's `mask_grid`. A DICOM mask may cover only part of the grid."""
    if way == "trust_array":
        if mask.voxels.shape != image.voxels.shape:
            raise OtherGridError(f"it has {mask.describe()}, where the scan has {image.describe()}")
        return mask.voxels
    try:
        return _embedded(mask, image) if may_be_part else mask.on_grid_of(image).voxels
    except UserError as error:
        if way != "resample":
            raise OtherGridError(str(error)) from error
    _require_overlap(mask, image)
    return resampled(mask, image)


def is_part_of_grid(part: Volume, image: Volume) -> bool:
    """Whether its voxels' centres are the image's, and its own centre lies in the image."""
    centre = np.linalg.solve(image.affine, [*part.centre_mm, 1])[:3]
    return bool((centre >= 0).all() and (centre <= image.voxels.shape).all()) and is_on_lattice(part, image)


def is_on_lattice(part: Volume, image: Volume) -> bool:
    """Whether its voxels' centres would be the image's, if that reached so far."""
    part = part.reordered(image.direction)
    return part.shares_grid_with(_window(part, image)[1])


def _window(part: Volume, image: Volume) -> tuple[np.ndarray, Volume]:
    """The index at which it starts on the image's grid, and its voxels placed there."""
    start = np.rint(np.linalg.solve(image.affine, part.affine[:, 3])[:3]).astype(int)
    affine = image.affine.copy()
    affine[:, 3] = image.affine @ [*start, 1]
    return start, Volume(part.voxels, affine)


def _embedded(part: Volume, image: Volume) -> np.ndarray:
    part = part.reordered(image.direction)
    start, window = _window(part, image)
    part.on_grid_of(window)
    low, high = np.clip([start, start + part.voxels.shape], 0, image.voxels.shape)
    within = part.voxels[tuple(map(slice, low - start, high - start))]
    if lost := np.count_nonzero(part.voxels) - np.count_nonzero(within):
        raise UserError(f"{lost:,} of its voxels lie outside the scan")
    voxels = np.zeros(image.voxels.shape, part.voxels.dtype)
    voxels[tuple(map(slice, low, high))] = within
    return voxels


def _require_overlap(mask: Volume, image: Volume) -> None:
    labelled = np.argwhere(mask.voxels)
    to_image = np.linalg.solve(image.affine, mask.affine)
    places = labelled @ to_image[:3, :3].T + to_image[:3, 3]
    lost = ((places < -0.5) | (places > np.array(image.voxels.shape) - 0.5)).any(axis=1)
    if lost.sum() > _MAX_LOST * len(labelled):
        raise UserError(f"{lost.mean():.0%} of the mask lies outside the scan. Check that the two belong together.")


def resampled(mask: Volume, image: Volume) -> np.ndarray:
    """By nearest neighbours."""
    from scipy import ndimage  # slow to import, and seldom needed

    to_mask = np.linalg.solve(mask.affine, image.affine)
    return np.asarray(
        ndimage.affine_transform(mask.voxels, to_mask, output_shape=image.voxels.shape, order=0, mode="grid-constant")
    )
