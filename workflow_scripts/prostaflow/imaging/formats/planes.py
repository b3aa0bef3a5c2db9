"""The even stack that a drawing's planes lie in, of which it may leave some out."""

import numpy as np

from prostaflow.errors import UserError
from prostaflow.imaging.volume import TOLERANCE_MM


def smallest_gap_mm(heights_mm: np.ndarray) -> float:
    """Infinite for one plane. It is measured over the whole stack, as each height is rounded."""
    gaps_mm = np.diff(np.sort(heights_mm))
    gaps_mm = gaps_mm[gaps_mm > 2 * TOLERANCE_MM]
    return float(gaps_mm.sum() / np.rint(gaps_mm / gaps_mm.min()).sum()) if len(gaps_mm) else np.inf


def plane_indices(heights_mm: np.ndarray, step_mm: float) -> np.ndarray:
    steps = (heights_mm - heights_mm.min()) / step_mm
    if np.abs(steps - np.rint(steps)).max() * step_mm > 2 * TOLERANCE_MM:
        raise UserError("its planes are unevenly spaced. Export it on the grid of its scan.")
    return np.asarray(np.rint(steps).astype(int))
