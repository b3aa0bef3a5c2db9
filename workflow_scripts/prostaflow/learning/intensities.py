"""Random changes to a batch's intensities, like the differences between scanners."""

import numpy as np

from prostaflow.learning.engine import ArrayOps, Tensor
from prostaflow.learning.settings import Augmentation

# About where no signal lies, once a scan is scaled.
_BLACK = -3.5


class IntensityChanger:
    """One change for all of a stack's slices, to its image channels alone."""

    def __init__(self, ops: ArrayOps, is_image: np.ndarray, side: int, settings: Augmentation) -> None:
        self._ops, self._side, self._settings = ops, side, settings
        self._is_image = self._ops.send(is_image)
        offsets = (np.arange(side) - (side - 1) / 2) * 2 / side
        self._y, self._x = self._ops.send(offsets[None, :, None, None]), self._ops.send(offsets[None, None, :, None])

    def changed(self, batch: Tensor, count: int, random: np.random.Generator) -> Tensor:
        """`batch` is [stack, row, column, each channel of each slice], with `count` stacks."""
        ops, settings, y, x = self._ops, self._settings, self._y, self._x

        def drawn(low: float, high: float, terms: int = 1) -> Tensor:
            return self._ops.send(random.uniform(low, high, (terms, count, 1, 1, 1)))

        if settings.contrast:
            wave = ops.sin(batch * drawn(0.7, 2)[0] + drawn(0, 2 * np.pi)[0])
            batch = batch + wave * (drawn(-1, 1)[0] * settings.contrast * self._is_image)
        gain = 0 * y
        offset: Tensor = 0.0
        if settings.bias_field:
            # Random quadratics, like the uneven sensitivity of a receive coil.
            gain, offset = (
                t[0] + y * (t[1] + t[2] * y) + x * (t[3] + t[4] * x + t[5] * y)
                for t in (drawn(-settings.bias_field, settings.bias_field, 6) for _ in range(2))
            )
        if settings.coil:
            distance = ((y - drawn(-0.6, 0.8)[0]) ** 2 + (x - drawn(-0.6, 0.6)[0]) ** 2) / drawn(0.15, 0.5)[0] ** 2
            spot = ops.exp(-distance) * drawn(-settings.coil, settings.coil)[0]
            gain, offset = gain + spot, offset + _BLACK * (1 - ops.exp(spot))
        if settings.noise:
            grain = self._ops.send(random.standard_normal((count, self._side, self._side, 1), np.float32))
            offset = offset + grain * drawn(0, 1)[0] ** 2 * settings.noise
        if settings.bias_field or settings.coil or settings.noise:
            batch = batch + (batch * (ops.exp(gain) - 1) + offset) * self._is_image
        return batch
