"""The part of a scan that a network sees, and the way there and back. Arrays are in LPS order."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from prostaflow.imaging.settings import Preparation
from prostaflow.imaging.volume import Volume

_GLAND_MARGIN = 1.15


@dataclass(frozen=True)
class _Axis:
    """Resampling along one axis, as matrices: to the frame, and back to the scan."""

    there: sparse.csr_array
    back: sparse.csr_array

    def then(self, following: "_Axis") -> "_Axis":
        return _Axis(following.there @ self.there, self.back @ following.back)


@dataclass(frozen=True)
class Frame:
    rows: _Axis
    columns: _Axis
    slices: np.ndarray
    """The scan's slices that the network sees."""
    repeats: np.ndarray
    """How often each of them occurs. Nearest neighbours along the slices only repeat them, so each is kept once."""
    sources: np.ndarray
    """For each of the scan's slices, the slice whose result it takes."""

    def sample(self, voxels: np.ndarray) -> np.ndarray:
        """Every slice of `voxels` within the frame; zero past the scan's edge."""
        return _resampled(voxels, self.rows.there, self.columns.there)

    def restore(self, planes: np.ndarray) -> np.ndarray:
        """One plane for each of `slices`, back on the scan's grid; zero outside the frame."""
        seen = _resampled(planes, self.rows.back, self.columns.back)
        restored = np.zeros((len(self.sources), *seen.shape[1:]), np.float32)
        restored[self.slices] = seen
        return np.asarray(restored[self.sources])


def choose_frame(image: Volume, gland: np.ndarray | None, settings: Preparation) -> Frame:
    """`gland` is the mask that the zones task is given. No reference mask comes here."""
    shape = np.array(image.voxels.shape)
    # Rounding hides the last bits of the spacing, which depend on how the scan was stored.
    spacing_mm = np.round(image.spacing_mm, 4)
    repeats, sources = np.ones(shape[0], int), np.arange(shape[0])
    if settings.frame == "resize_3d":
        lengths = np.maximum(1, np.rint(shape * spacing_mm / settings.isotropic_mm)).astype(int)
        depth, *plane = (_axis(0, old, new, old, settings) for old, new in zip(shape, lengths, strict=True))
        rows, columns = (
            axis.then(_axis(0, length, settings.size, length, settings))
            for axis, length in zip(plane, lengths[1:], strict=True)
        )
        repeats, sources = depth.there.sum(axis=0).astype(int), (depth.back @ depth.there).argmax(axis=1)
    else:
        starts, extents = _window_px(shape[1:], spacing_mm[1:], gland, settings)
        rows, columns = (
            _axis(start, extent, settings.size, length, settings)
            for start, extent, length in zip(starts, extents, shape[1:], strict=True)
        )
    slices = np.flatnonzero(repeats if gland is None else repeats * gland.any(axis=(1, 2)))
    return Frame(rows, columns, slices, repeats[slices], sources)


def round_trip(mask: Volume, settings: Preparation) -> np.ndarray:
    """A mask taken to the frame and back: the best that a network working in this frame could do."""
    frame = choose_frame(mask, None, settings)
    return frame.restore(frame.sample(mask.voxels[frame.slices] > 0)) > 0.5


def _window_px(
    size_px: np.ndarray, pixel_mm: np.ndarray, gland: np.ndarray | None, settings: Preparation
) -> tuple[np.ndarray, np.ndarray]:
    """The frame's start and extent as (row, column), in the scan's pixels, whose edges lie on whole numbers."""
    if settings.frame == "resize_2d":
        return np.zeros(2), size_px
    if settings.frame == "pad_cut":
        return (size_px - settings.size) // 2, np.full(2, settings.size)
    centre_px = size_px / 2
    side_mm = settings.field_mm if settings.frame == "centre" else (size_px * pixel_mm).min()
    if gland is not None and settings.frame == "gland":
        pixels = np.argwhere(gland.any(axis=0))
        low, high = pixels.min(axis=0), pixels.max(axis=0) + 1
        centre_px, side_mm = (low + high) / 2, _GLAND_MARGIN * ((high - low) * pixel_mm).max()
    return centre_px - side_mm / pixel_mm / 2, side_mm / pixel_mm


def _axis(start: float, extent: float, size: int, length: int, settings: Preparation) -> _Axis:
    """`size` pixels over `extent` of an axis' `length`, from `start`."""
    return _Axis(
        _weights(start, extent / size, size, length, settings.interpolation),
        _weights(-start * size / extent, size / extent, length, size, settings.interpolation),
    )


def _weights(start: float, step: float, count: int, length: int, interpolation: str) -> sparse.csr_array:
    points = start + (np.arange(count)[:, None] + (0 if interpolation == "nearest_corner" else 0.5)) * step
    if interpolation == "linear":
        # The kernel widens against aliasing where the image shrinks.
        weights = np.maximum(0, 1 - np.abs(np.arange(length) + 0.5 - points) / max(step, 1))
        weights *= (points >= 0) & (points <= length)
    else:
        weights = np.floor(points + 1e-9) == np.arange(length)
    return sparse.csr_array((weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-9)).astype(np.float32))


def _resampled(planes: np.ndarray, rows: sparse.csr_array, columns: sparse.csr_array) -> np.ndarray:
    # Sparse products use no BLAS, so the bytes do not depend on the thread count.
    return np.stack([(columns @ (rows @ plane.astype(np.float32)).T).T for plane in planes])
