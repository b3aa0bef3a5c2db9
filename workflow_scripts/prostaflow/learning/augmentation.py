"""Random training batches. The numbers are drawn on the host; the pixels are moved where the network is."""

import numpy as np

from prostaflow.learning.engine import ArrayOps, Tensor
from prostaflow.learning.settings import Augmentation

TARGET_CHANNELS = 2
# A larger training set stays in the host's memory, and only each batch's slices go to the device.
MAX_RESIDENT_BYTES = 2**31


class BatchMaker:
    """`slices` is [slice, row, column, channel]: the image's channels, then any hints, then the target's."""

    def __init__(
        self, ops: ArrayOps, slices: np.ndarray, image_channels: int, side: int, settings: Augmentation
    ) -> None:
        self._ops, self._slices, self._side, self._settings = ops, slices, side, settings
        self._size, channels = slices.shape[2:]
        self._resident = ops.from_numpy(slices.reshape(-1, channels)) if slices.nbytes < MAX_RESIDENT_BYTES else None
        self._is_image = self._send(np.arange(channels) < image_channels)
        offsets = np.arange(side) - (side - 1) / 2
        self._down, self._across = self._send(offsets[None, :, None, None]), self._send(offsets[None, None, :, None])

    def make(self, chosen: np.ndarray, random: np.random.Generator) -> tuple[Tensor, Tensor]:
        """The inputs and the target for the chosen slices."""
        batch = self._warped(chosen, self._send(self._draw_affines(len(chosen), random)))
        if self._settings.bias_field:
            gain, offset = (self._smooth_field(len(chosen), random) * self._is_image for _ in range(2))
            batch = batch * self._ops.exp(gain) + offset
        return batch[..., :-TARGET_CHANNELS], batch[..., -TARGET_CHANNELS:]

    def _send(self, values: np.ndarray) -> Tensor:
        return self._ops.from_numpy(values.astype(np.float32))

    def _draw_affines(self, count: int, random: np.random.Generator) -> np.ndarray:
        """[frame axis, (down, across, one), slice]: from offsets around the crop's centre to places in the frame."""
        settings = self._settings
        angle = np.radians(random.uniform(-1, 1, count) * settings.rotation_deg)
        zoom = settings.zoom ** (0.75 * random.uniform(-1, 1, count) + 0.25 * random.uniform(-1, 1, (2, count)))
        if settings.flip:
            zoom[1] *= random.choice([-1, 1], count)
        linear = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]) * zoom
        overhang = round(settings.shift * self._size)
        corner = random.integers(-overhang, self._size - self._side + overhang, (2, 1, count), endpoint=True)
        return np.concatenate([linear, corner + (self._side - 1) / 2], axis=1)[..., None, None, None]

    def _warped(self, chosen: np.ndarray, affines: Tensor) -> Tensor:
        """Bilinear sampling; past the frame's edge the edge repeats."""
        ops, size = self._ops, self._size
        pixels = self._resident
        if pixels is None:
            pixels = ops.from_numpy(self._slices[chosen].reshape(-1, self._slices.shape[-1]))
            chosen = np.arange(len(chosen))
        row, column = (
            ops.clip(affines[axis, 0] * self._down + affines[axis, 1] * self._across + affines[axis, 2], 0, size - 1)
            for axis in range(2)
        )
        top, left = (ops.to_index(ops.clip(position, 0, size - 2)) for position in (row, column))
        first_pixel = ops.from_numpy((chosen * size * size).astype(np.int32)[:, None, None, None])
        index = (first_pixel + top * size + left)[..., 0]
        down, across = row - ops.to_float(top), column - ops.to_float(left)
        corners = [ops.to_float(ops.take_rows(pixels, index + offset)) for offset in (0, 1, size, size + 1)]
        return _blend(_blend(corners[0], corners[1], across), _blend(corners[2], corners[3], across), down)

    def _smooth_field(self, count: int, random: np.random.Generator) -> Tensor:
        """A random quadratic over each crop, like the uneven sensitivity of a receive coil."""
        terms = self._send(random.uniform(-1, 1, (6, count, 1, 1, 1)) * self._settings.bias_field)
        y, x = self._down * (2 / self._side), self._across * (2 / self._side)
        return terms[0] + y * (terms[1] + terms[2] * y) + x * (terms[3] + terms[4] * x + terms[5] * y)


def _blend(first: Tensor, second: Tensor, fraction: Tensor) -> Tensor:
    return first + (second - first) * fraction
