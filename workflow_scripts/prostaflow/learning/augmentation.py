"""Random training batches. The numbers are drawn on the host; the pixels are moved where the network is."""

from collections.abc import Sequence

import numpy as np

from prostaflow.learning.engine import ArrayOps, Tensor
from prostaflow.learning.intensities import IntensityChanger
from prostaflow.learning.settings import Augmentation

_MOST_RESIDENT_PIXELS = 2**31 - 1  # that an int32 can number
_NEAR_THE_MIDDLE = 0.12


class BatchMaker:
    """`slices` is [slice, row, column, channel]: the image's channels, then any hints, then the target's.

    A stack's slices come from one case and are moved together. `lengths` has each case's number of slices.
    Past `resident_bytes` they stay in the host's memory, and only each batch's go to the device.
    """

    def __init__(
        self,
        ops: ArrayOps,
        slices: np.ndarray,
        image_channels: int,
        side: int,
        settings: Augmentation,
        stack: int = 1,
        lengths: Sequence[int] = (),
        resident_bytes: int = 2**31,
        regions: int = 1,
    ) -> None:
        self._target_channels = regions + 1
        self._ops, self._slices, self._side, self._settings, self._stack = ops, slices, side, settings, stack
        self._size, channels = slices.shape[2:]
        fits = slices.nbytes < resident_bytes and slices.size // channels < _MOST_RESIDENT_PIXELS
        self._resident = ops.from_numpy(slices.reshape(-1, channels)) if fits else None
        self._case_starts = np.cumsum([0, *(lengths or [len(slices)])])
        self._intensities = IntensityChanger(ops, np.tile(np.arange(channels) < image_channels, stack), side, settings)
        # Past a scan's edge there is neither image nor region, and that counts in the loss.
        self._is_erasable = self._ops.send(np.tile(np.arange(channels) < channels - 1, stack))
        offsets = np.arange(side) - (side - 1) / 2
        self._down, self._across = self._ops.send(offsets[:, None, None]), self._ops.send(offsets[:, None])

    def make(self, chosen: np.ndarray, random: np.random.Generator) -> tuple[Tensor, Tensor]:
        """The inputs and the target for a stack around each chosen slice."""
        row, column = self._draw_places(len(chosen), random)
        stacks = self._intensities.changed(
            self._sampled(self._stacks(chosen, random), row, column), len(chosen), random
        )
        if self._settings.narrow_field:
            stacks = stacks * (1 - self._draw_margins(len(chosen), random) * self._is_erasable)
        side, channels = self._side, self._slices.shape[-1]
        stacks = self._ops.transpose(
            self._ops.reshape(stacks, (-1, side, side, self._stack, channels)), (0, 3, 1, 2, 4)
        )
        batch = self._ops.reshape(stacks, (-1, side, side, channels))
        return batch[..., : -self._target_channels], batch[..., -self._target_channels :]

    def _stacks(self, chosen: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """Slices' numbers as [stack, slice]. A stack stays within its case, and repeats the ends of a short one."""
        if self._stack == 1:
            return chosen[:, None]
        case = np.searchsorted(self._case_starts, chosen, side="right") - 1
        first, last = self._case_starts[case, None], self._case_starts[case + 1, None] - 1
        step = self._settings.slice_zoom ** random.uniform(-1, 1, (len(chosen), 1))
        reach = np.minimum(step * (self._stack - 1), last - first) / 2
        middle = np.clip(chosen[:, None] + random.uniform(-0.5, 0.5, step.shape), first + reach, last - reach)
        places = middle + step * (np.arange(self._stack) - (self._stack - 1) / 2)
        return np.asarray(np.clip(np.floor(places + 0.5), first, last).astype(int))

    def _draw_places(self, count: int, random: np.random.Generator) -> list[Tensor]:
        """For each pixel of each stack's crop, its row and its column in the frame."""
        settings, down, across = self._settings, self._down, self._across
        angle = np.radians(random.uniform(-1, 1, count) * settings.rotation_deg)
        zoom = settings.zoom ** (0.75 * random.uniform(-1, 1, count) + 0.25 * random.uniform(-1, 1, (2, count)))
        if settings.flip:
            zoom[1] *= random.choice([-1, 1], count)
        linear = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]) * zoom
        overhang = round(settings.shift * self._size)
        corner = random.integers(-overhang, self._size - self._side + overhang, (2, 1, count), endpoint=True)
        centre = corner + (self._side - 1) / 2
        if settings.focus:
            near = (self._size - 1) / 2 + random.uniform(-1, 1, centre.shape) * _NEAR_THE_MIDDLE * self._side
            centre = np.where(random.random(count) < settings.focus, near, centre)
        if settings.swell:
            strength = self._ops.send(random.uniform(-0.3, 1, (count, 1, 1, 1)) * settings.swell)
            outwards = self._ops.clip((down**2 + across**2) * (2 / self._side) ** 2, 0, 1)
            down, across = (offset * (1 + strength * (1.4 * outwards - 1)) for offset in (down, across))
        terms = self._ops.send(np.concatenate([linear, centre], axis=1)[..., None, None, None])
        places = [terms[axis, 0] * down + terms[axis, 1] * across + terms[axis, 2] for axis in range(2)]
        if settings.bend:
            bends = self._ops.send(random.uniform(-1, 1, (2, 3, count, 1, 1, 1)) * settings.bend * 4 / self._side)
            for axis in range(2):
                places[axis] += down * (bends[axis, 0] * down + bends[axis, 1] * across) + bends[axis, 2] * across**2
        return places

    def _draw_margins(self, count: int, random: np.random.Generator) -> Tensor:
        """1 in the strips that are cut from each crop."""
        widths = random.uniform(0, self._side / 4, (4, count, 1)) * (
            random.random((4, count, 1)) < self._settings.narrow_field
        )
        pixels = np.arange(self._side)
        rows, columns = ((pixels < low) | (pixels[::-1] < high) for low, high in (widths[:2], widths[2:]))
        return self._ops.send((rows[:, :, None] | columns[:, None])[..., None])

    def _sampled(self, stacks: np.ndarray, row: Tensor, column: Tensor) -> Tensor:
        """Bilinear; past the frame's edge the edge repeats. A stack's slices come as channels, which is far faster."""
        ops, size = self._ops, self._size
        pixels = self._resident
        if pixels is None:
            pixels = ops.from_numpy(self._slices[stacks].reshape(-1, self._slices.shape[-1]))
            stacks = np.arange(stacks.size).reshape(stacks.shape)
        row, column = (ops.clip(position, 0, size - 1) for position in (row, column))
        top, left = (ops.to_index(ops.clip(position, 0, size - 2)) for position in (row, column))
        first_pixel = ops.from_numpy((stacks * size * size).astype(ops.index_type)[:, None, None])
        index = first_pixel + (top * size + left)
        down, across = row - ops.to_float(top), column - ops.to_float(left)
        shape = (len(stacks), self._side, self._side, -1)
        corners = [
            ops.reshape(ops.to_float(ops.take_rows(pixels, index + offset)), shape) for offset in (0, 1, size, size + 1)
        ]
        return _blend(_blend(corners[0], corners[1], across), _blend(corners[2], corners[3], across), down)


def _blend(first: Tensor, second: Tensor, fraction: Tensor) -> Tensor:
    return first + (second - first) * fraction
