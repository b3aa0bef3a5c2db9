"""A 3D array that knows where it lies in the patient."""

from dataclasses import dataclass, replace
from itertools import permutations, product

import numpy as np

from prostaflow.errors import UserError

# Two positions closer than this differ only by rounding in a header.
TOLERANCE_MM = 0.1
MAX_VOXELS = 2**29
_LEAST_MM, _MOST_MM = 10, 2000

# Array axes that run towards superior, posterior and left: axial slices as a radiologist views them.
_LPS_AXES = np.eye(3)[:, ::-1]


class NoPlaceError(UserError):
    """A file's header does not say where its voxels lie."""


class SeveralVolumesError(UserError):
    """A file is 4D, and none of its volumes was chosen."""


@dataclass(frozen=True)
class Volume:
    """Voxels indexed [slice, row, column]; `affine` takes that index to LPS millimetres."""

    voxels: np.ndarray
    affine: np.ndarray

    @property
    def spacing_mm(self) -> np.ndarray:
        return np.asarray(np.linalg.norm(self.affine[:3, :3], axis=0))

    @property
    def direction(self) -> np.ndarray:
        """Column n is the unit vector of array axis n."""
        return np.asarray(self.affine[:3, :3] / self.spacing_mm)

    @property
    def centre_mm(self) -> np.ndarray:
        return np.asarray(self.affine[:3] @ [*((np.array(self.voxels.shape) - 1) / 2), 1])

    def holding(self, voxels: np.ndarray) -> "Volume":
        """Other voxels on the same grid."""
        return replace(self, voxels=voxels)

    def in_lps_order(self) -> "Volume":
        return self.reordered(_LPS_AXES)

    def on_grid_of(self, other: "Volume") -> "Volume":
        """The same voxels in `other`'s axis order. Never resamples: a different grid is refused."""
        moved = self.reordered(other.direction)
        if moved.voxels.shape != other.voxels.shape:
            raise UserError(f"it has {moved.describe()}, where {other.describe()} were expected")
        offset_mm = moved._worst_corner_mm(other.affine)
        if offset_mm > TOLERANCE_MM:
            raise UserError(f"its corners are up to {offset_mm:.2f} mm off, where {TOLERANCE_MM} mm is allowed")
        return other.holding(moved.voxels)

    def shares_grid_with(self, other: "Volume") -> bool:
        view = self._turned(other.direction)
        return view.voxels.shape == other.voxels.shape and view._worst_corner_mm(other.affine) <= TOLERANCE_MM

    def without_shear(self) -> "Volume":
        """With perpendicular axes, provided that no voxel moves past the tolerance."""
        if np.allclose(self.direction.T @ self.direction, np.eye(3), atol=1e-6):
            return self
        left, _, right = np.linalg.svd(self.direction)
        affine = self.affine.copy()
        affine[:3, :3] = left @ right * self.spacing_mm
        moved_mm = self._worst_corner_mm(affine)
        if moved_mm > TOLERANCE_MM:
            raise UserError(
                f"its axes are not perpendicular: straightening them would move voxels by {moved_mm:.2f} mm, "
                f"where {TOLERANCE_MM} mm is allowed. Resample it to a rectangular grid."
            )
        return replace(self, affine=affine)

    def describe(self) -> str:
        size = " x ".join(str(n) for n in self.voxels.shape[::-1])
        spacing = " x ".join(f"{mm:.4g}" for mm in self.spacing_mm[::-1])
        return f"{size} voxels of {spacing} mm"

    def reordered(self, direction: np.ndarray) -> "Volume":
        """With the axes that come closest to those of `direction`."""
        view = self._turned(direction)
        return view.holding(np.ascontiguousarray(view.voxels))

    def _turned(self, direction: np.ndarray) -> "Volume":
        cosines = direction.T @ self.direction
        order = max(permutations(range(3)), key=lambda axes: np.abs(cosines[range(3), axes]).sum())
        voxels = self.voxels.transpose(order)
        affine = self.affine[:, [*order, 3]]
        for axis in range(3):
            if cosines[axis, order[axis]] < 0:
                voxels = np.flip(voxels, axis)
                affine[:, 3] += affine[:, axis] * (voxels.shape[axis] - 1)
                affine[:, axis] *= -1
        return Volume(voxels, affine)

    def _worst_corner_mm(self, affine: np.ndarray) -> float:
        corners = np.array([(*corner, 1) for corner in product(*((0, n - 1) for n in self.voxels.shape))])
        return float(np.linalg.norm(corners @ (self.affine - affine).T, axis=1).max())


def affine_from(axes_mm: np.ndarray, origin_mm: np.ndarray) -> np.ndarray:
    """`axes_mm` has as columns the step to the next slice, row and column."""
    affine = np.eye(4)
    affine[:3, :3], affine[:3, 3] = axes_mm, origin_mm
    return affine


def require_one_volume(size: tuple[int, ...], channel: int | None = None) -> None:
    """Judge a header's size before any voxel is read. `channel` chooses among the volumes of a 4D file."""
    shown = " x ".join(map(str, size))
    if len(size) < 3 or min(size) < 1:
        raise UserError(f"its size is {shown}, where a 3D volume was expected. Give the whole scan.")
    channels = [length for length in size[3:] if length > 1] or [1]
    if len(channels) > 1 or (channel is None and channels[0] > 1):
        raise SeveralVolumesError(
            f"its size is {shown}, which is several volumes. "
            "For a 4D scan, name the T2 volume, from 0, with the cohort's `channel` or with --channel."
        )
    if (channel or 0) >= channels[0]:
        raise UserError(f"it has no channel {channel}: its size is {shown}, and channels count from 0.")
    if np.prod(size, dtype=float) > MAX_VOXELS:
        raise UserError(f"its header claims {shown} voxels, past the limit of {MAX_VOXELS:,}. Check or crop the file.")


def bounding_box(*masks: np.ndarray) -> tuple[slice, ...]:
    """Around 3D masks on one grid."""
    slices = span(np.any([mask.any(axis=(1, 2)) for mask in masks], axis=0))
    shadow = np.any([mask[slices].any(axis=0) for mask in masks], axis=0)
    return slices, span(shadow.any(axis=1)), span(shadow.any(axis=0))


def span(is_used: np.ndarray) -> slice:
    """From the first True to the last; empty if there is none."""
    used = np.flatnonzero(is_used).tolist() or [0, -1]
    return slice(used[0], used[-1] + 1)


def implausible_extent(extent_mm: np.ndarray) -> str | None:
    """What is wrong with a scan of this size, as [slice, row, column] in LPS order."""
    if extent_mm[1:].min() >= _LEAST_MM and extent_mm.max() <= _MOST_MM:
        return None
    return (
        f"the scan measures {' x '.join(f'{mm:.4g}' for mm in extent_mm[::-1])} mm, where {_LEAST_MM} to {_MOST_MM} mm "
        "was expected. Check that its header gives the spacing in mm."
    )
