"""The part of a scan that a network sees, and the way there and back. Arrays are in LPS order."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from prostaflow.imaging.settings import Preparation
from prostaflow.imaging.volume import Volume

_GLAND_MARGIN = 1.15


@dataclass(frozen=True)
class Frame:
    """A square over some slices. Pairs are (row, column), in the scan's pixels, whose edges lie on whole numbers."""

    slices: Sequence[int]
    start_px: Sequence[float]
    extent_px: Sequence[float]
    size: int

    def sample(self, voxels: np.ndarray) -> np.ndarray:
        """Every slice of `voxels` within the square; zero past the scan's edge."""
        rows, columns = (
            _weights(start, extent / self.size, self.size, length)
            for start, extent, length in zip(self.start_px, self.extent_px, voxels.shape[1:], strict=True)
        )
        return _resampled(voxels, rows, columns)

    def restore(self, planes: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
        """One plane for each of `slices`, back on the scan's grid; zero outside the frame."""
        rows, columns = (
            _weights(-start * self.size / extent, self.size / extent, length, self.size)
            for start, extent, length in zip(self.start_px, self.extent_px, shape[1:], strict=True)
        )
        restored = np.zeros(shape, np.float32)
        restored[list(self.slices)] = _resampled(planes, rows, columns)
        return restored


def choose_frame(image: Volume, gland: np.ndarray | None, settings: Preparation) -> Frame:
    """`gland` is the mask that the zones task is given. No reference mask comes here."""
    pixel_mm = image.spacing_mm[1:]
    size_px = np.array(image.voxels.shape[1:])
    centre_px = size_px / 2
    side_mm = settings.field_mm if settings.frame == "centre" else (size_px * pixel_mm).min()
    if gland is not None and settings.frame == "gland":
        pixels = np.argwhere(gland.any(axis=0))
        low, high = pixels.min(axis=0), pixels.max(axis=0) + 1
        centre_px, side_mm = (low + high) / 2, _GLAND_MARGIN * ((high - low) * pixel_mm).max()
    slices = np.arange(len(image.voxels)) if gland is None else np.flatnonzero(gland.any(axis=(1, 2)))
    # Rounding hides the last bits of the spacing, which depend on how the scan was stored.
    extent_px = np.round(side_mm / pixel_mm, 2)
    return Frame(slices.tolist(), (centre_px - extent_px / 2).tolist(), extent_px.tolist(), settings.size)


def _weights(start: float, step: float, count: int, length: int) -> sparse.csr_array:
    """Linear interpolation at `count` pixel centres, widened against aliasing where it shrinks."""
    centres = start + (np.arange(count)[:, None] + 0.5) * step
    weights = np.maximum(0, 1 - np.abs(np.arange(length) + 0.5 - centres) / max(step, 1))
    weights *= (centres >= 0) & (centres <= length)
    return sparse.csr_array((weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-9)).astype(np.float32))


def _resampled(planes: np.ndarray, rows: sparse.csr_array, columns: sparse.csr_array) -> np.ndarray:
    # Sparse products use no BLAS, so the bytes do not depend on the thread count.
    return np.stack([(columns @ (rows @ plane.astype(np.float32)).T).T for plane in planes])
