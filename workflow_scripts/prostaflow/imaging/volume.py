"""A 3D array that knows where it lies in the patient."""

from dataclasses import dataclass, replace
from itertools import permutations, product

import numpy as np

from prostaflow.errors import UserError

# Two positions closer than this differ only by rounding in a header.
TOLERANCE_MM = 0.1
MAX_VOXELS = 2**29

# Array axes that run towards superior, posterior and left: axial slices as a radiologist views them.
_LPS_AXES = np.eye(3)[:, ::-1]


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

    def holding(self, voxels: np.ndarray) -> "Volume":
        """Other voxels on the same grid."""
        return replace(self, voxels=voxels)

    def in_lps_order(self) -> "Volume":
        return self._reordered(_LPS_AXES)

    def on_grid_of(self, other: "Volume") -> "Volume":
        """The same voxels in `other`'s axis order. Never resamples: a different grid is refused."""
        moved = self._reordered(other.direction)
        if moved.voxels.shape != other.voxels.shape:
            raise UserError(f"it has {moved.describe()}, where {other.describe()} were expected")
        offset_mm = moved._worst_corner_mm(other.affine)
        if offset_mm > TOLERANCE_MM:
            raise UserError(f"its corners are up to {offset_mm:.2f} mm off, where {TOLERANCE_MM} mm is allowed")
        return other.holding(moved.voxels)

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

    def _reordered(self, direction: np.ndarray) -> "Volume":
        cosines = direction.T @ self.direction
        order = max(permutations(range(3)), key=lambda axes: np.abs(cosines[range(3), axes]).sum())
        voxels = self.voxels.transpose(order)
        affine = self.affine[:, [*order, 3]]
        for axis in range(3):
            if cosines[axis, order[axis]] < 0:
                voxels = np.flip(voxels, axis)
                affine[:, 3] += affine[:, axis] * (voxels.shape[axis] - 1)
                affine[:, axis] *= -1
        return Volume(np.ascontiguousarray(voxels), affine)

    def _worst_corner_mm(self, affine: np.ndarray) -> float:
        corners = np.array([(*corner, 1) for corner in product(*((0, n - 1) for n in self.voxels.shape))])
        return float(np.linalg.norm(corners @ (self.affine - affine).T, axis=1).max())


def affine_from(axes_mm: np.ndarray, origin_mm: np.ndarray) -> np.ndarray:
    """`axes_mm` has as columns the step to the next slice, row and column."""
    affine = np.eye(4)
    affine[:3, :3], affine[:3, 3] = axes_mm, origin_mm
    return affine


def require_one_volume(size: tuple[int, ...]) -> None:
    """Judge a header's size before any voxel is read."""
    shown = " x ".join(map(str, size))
    if len(size) < 3 or min(size) < 1:
        raise UserError(f"its size is {shown}, where a 3D volume was expected. Give the whole scan.")
    if max(size[3:], default=1) > 1:
        raise UserError(f"its size is {shown}, which is several volumes. Save the one you want as a 3D file.")
    if np.prod(size, dtype=float) > MAX_VOXELS:
        raise UserError(f"its header claims {shown} voxels, past the limit of {MAX_VOXELS:,}. Check or crop the file.")
