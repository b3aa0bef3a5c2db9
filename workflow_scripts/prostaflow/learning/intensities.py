"""Random changes to a batch's intensities, like the differences between scanners."""

from collections.abc import Mapping

import numpy as np

from prostaflow.learning.engine import ArrayOps, Tensor
from prostaflow.learning.settings import Augmentation

# About where no signal lies, once a scan is scaled.
_BLACK = -3.5
_BAND_BLUR_PX = 2


class IntensityChanger:
    """One change for all of a stack's slices, to its image channels alone."""

    def __init__(self, ops: ArrayOps, is_image: np.ndarray, side: int, settings: Augmentation) -> None:
        self._ops, self._settings = ops, settings
        self._is_image = self._ops.send(is_image)
        self._multiples = self._ops.send(1 + np.arange(len(is_image)))
        offsets = (np.arange(side) - (side - 1) / 2) * 2 / side
        self._y, self._x = self._ops.send(offsets[None, :, None, None]), self._ops.send(offsets[None, None, :, None])

    def with_band(self, batch: Tensor, drawn: Mapping[str, Tensor], row: Tensor, column: Tensor) -> Tensor:
        """`row` and `column` are each pixel's place in the frame."""
        edge = drawn["band edge"]
        within = self._ops.sigmoid((edge[0] * row + edge[1] * column + edge[2]) / _BAND_BLUR_PX)
        # Noise that all slices share would give the band away. Box and Muller's normal numbers, with another multiple
        # of the angle for each slice, are uncorrelated and take only one slice's draws.
        noise = drawn["band noise"] * self._ops.sin(drawn["band angle"] * self._multiples)
        band = drawn["band level"] + drawn["band contrast"] * batch + noise
        return batch + (band - batch) * within * self._is_image

    def changed(self, batch: Tensor, drawn: Mapping[str, Tensor]) -> Tensor:
        """`batch` is [stack, row, column, each channel of each slice]."""
        ops, settings, y, x = self._ops, self._settings, self._y, self._x
        if settings.contrast:
            frequency, phase, strength = (drawn["contrast"][term] for term in range(3))
            batch = batch + ops.sin(batch * frequency + phase) * (strength * settings.contrast * self._is_image)
        gain = 0 * y
        offset: Tensor = 0.0
        if settings.bias_field:
            # Random quadratics, like the uneven sensitivity of a receive coil.
            gain, offset = (
                t[0] + y * (t[1] + t[2] * y) + x * (t[3] + t[4] * x + t[5] * y)
                for t in (drawn["bias_field"][0], drawn["bias_field"][1])
            )
        if settings.coil:
            row, column, radius, strength = (drawn["coil"][term] for term in range(4))
            spot = ops.exp(-(((y - row) ** 2 + (x - column) ** 2) / radius**2)) * strength
            gain, offset = gain + spot, offset + _BLACK * (1 - ops.exp(spot))
        if settings.noise:
            offset = offset + drawn["grain"] * drawn["noise"][0] ** 2 * settings.noise
        if settings.bias_field or settings.coil or settings.noise:
            batch = batch + (batch * (ops.exp(gain) - 1) + offset) * self._is_image
        return batch
