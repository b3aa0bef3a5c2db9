"""The part of a scan that a network sees, and the way there and back. Arrays are in LPS order."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from prostaflow.errors import UserError
from prostaflow.imaging.settings import Preparation
from prostaflow.imaging.volume import Volume, implausible_extent, span

_GLAND_MARGIN = 1.15
_SAME_SLICE_DISTANCE = 1.15


@dataclass(frozen=True)
class _Axis:
    """Resampling along one axis, as matrices: to the frame, and back to the scan."""

    there: sparse.csr_array
    back: sparse.csr_array
    step: float
    """One of the frame's pixels, in the scan's."""

    def then(self, following: "_Axis") -> "_Axis":
        return _Axis(following.there @ self.there, self.back @ following.back, self.step * following.step)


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
    depth: _Axis | None
    """Where the slices are resampled, the three above count the new ones."""
    voxel_mm: np.ndarray

    def sample(self, voxels: np.ndarray) -> np.ndarray:
        """Every slice of `voxels` within the frame; zero past the scan's edge."""
        planes = _resampled(voxels, self.rows.there, self.columns.there)
        return _across(self.depth.there, planes) if self.depth else planes

    def restore(self, planes: np.ndarray) -> np.ndarray:
        """One plane for each of `slices`, back on the scan's grid; zero outside the frame."""
        every = np.zeros((len(self.sources), *planes.shape[1:]), np.float32)
        every[self.slices] = planes
        every = _across(self.depth.back, every) if self.depth else every[self.sources]
        return _resampled(every, self.rows.back, self.columns.back)


def choose_frame(image: Volume, gland: np.ndarray | None, settings: Preparation) -> Frame:
    """`gland` is the mask that the zones task is given. No reference mask comes here."""
    shape = np.array(image.voxels.shape)
    # Rounding hides the last bits of the spacing, which depend on how the scan was stored.
    spacing_mm = np.round(image.spacing_mm, 4)
    # A spacing in the wrong unit would give a frame of a few voxels, or of billions.
    if (settings.frame == "scan" or settings.slice_mm) and (problem := implausible_extent(shape * spacing_mm)):
        raise UserError(problem)
    resliced = _resliced(shape[0], spacing_mm[0], settings)
    count = resliced.there.shape[0] if resliced else shape[0]
    repeats, sources = np.ones(count, int), np.arange(count)
    if settings.frame == "resize_3d":
        lengths = np.maximum(1, np.rint(shape * spacing_mm / settings.isotropic_mm)).astype(int)
        depth, *plane = (_axis(0, old, new, old, settings) for old, new in zip(shape, lengths, strict=True))
        rows, columns = (
            axis.then(_axis(0, length, settings.size, length, settings))
            for axis, length in zip(plane, lengths[1:], strict=True)
        )
        repeats, sources = depth.there.sum(axis=0).astype(int), (depth.back @ depth.there).argmax(axis=1)
    elif settings.frame == "scan":
        steps = settings.pixel_mm / spacing_mm[1:]
        sizes = np.ceil(np.round(shape[1:] / steps, 3)).astype(int)
        rows, columns = (
            _axis((length - size * step) / 2, size * step, size, length, settings)
            for length, size, step in zip(shape[1:], sizes, steps, strict=True)
        )
    else:
        starts, extents = _window_px(shape[1:], spacing_mm[1:], gland, settings)
        rows, columns = (
            _axis(start, extent, settings.size, length, settings)
            for start, extent, length in zip(starts, extents, shape[1:], strict=True)
        )
    is_seen = np.ones(shape[0]) if gland is None else gland.any(axis=(1, 2))
    slices = np.flatnonzero(repeats * (resliced.there @ is_seen.astype(float) if resliced else is_seen))
    voxel_mm = spacing_mm * [resliced.step if resliced else 1, rows.step, columns.step]
    return Frame(rows, columns, slices, repeats[slices], sources, resliced, voxel_mm)


def _resliced(length: int, own_mm: float, settings: Preparation) -> _Axis | None:
    if not settings.slice_mm or 1 / _SAME_SLICE_DISTANCE <= own_mm / settings.slice_mm <= _SAME_SLICE_DISTANCE:
        return None
    return _axis(0, length, max(1, round(length * own_mm / settings.slice_mm)), length, settings)


def round_trip(mask: Volume, settings: Preparation) -> np.ndarray:
    """A mask taken to the frame and back: the best that a network working in this frame could do."""
    frame = choose_frame(mask, None, settings)
    return frame.restore(frame.sample(mask.voxels > 0)[frame.slices]) > 0.5


def _window_px(
    size_px: np.ndarray, pixel_mm: np.ndarray, gland: np.ndarray | None, settings: Preparation
) -> tuple[np.ndarray, np.ndarray]:
    """The frame's start and extent as (row, column), in the scan's pixels, whose edges lie on whole numbers."""
    if settings.frame == "resize_2d":
        return np.zeros(2), size_px
    if settings.frame == "pad_cut":
        return (size_px - settings.size) // 2, np.full(2, settings.size)
    centre_px = size_px / 2
    side_mm = (size_px * pixel_mm).min()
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
        extent / size,
    )


def _weights(start: float, step: float, count: int, length: int, interpolation: str) -> sparse.csr_array:
    points = start + (np.arange(count)[:, None] + (0 if interpolation == "nearest_corner" else 0.5)) * step
    if interpolation == "linear":
        # The kernel widens against aliasing where the image shrinks.
        weights = np.maximum(0, 1 - np.abs(np.arange(length) + 0.5 - points) / max(step, 1))
        weights *= (points >= 0) & (points <= length)
    else:
        weights = (np.floor(points + 1e-9) == np.arange(length)).astype(float)
    return sparse.csr_array((weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-9)).astype(np.float32))


def _resampled(planes: np.ndarray, rows: sparse.csr_array, columns: sparse.csr_array) -> np.ndarray:
    resampled = np.zeros((len(planes), rows.shape[0], columns.shape[0]), np.float32)
    # A frame may be a small part of the scan, and many of a mask's planes are empty.
    down, across = (span(np.diff(weights.indptr) > 0) for weights in (rows, columns))
    rows, columns = rows[down], columns[across]
    for index in np.flatnonzero(planes.any(axis=(1, 2))):
        plane = planes[index].astype(np.float32)
        # Sparse products use no BLAS, so the bytes do not depend on the thread count. Only small arrays are transposed.
        is_growing = rows.shape[0] > len(plane)
        resampled[index, down, across] = rows @ (columns @ plane.T).T if is_growing else (columns @ (rows @ plane).T).T
    return resampled


def _across(weights: sparse.csr_array, planes: np.ndarray) -> np.ndarray:
    return np.asarray((weights @ planes.reshape(len(planes), -1)).reshape(-1, *planes.shape[1:]))
