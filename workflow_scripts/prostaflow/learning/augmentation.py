"""Random training batches. The numbers are drawn on the host; the pixels are moved where the network is."""

from collections.abc import Mapping, Sequence

import numpy as np

from prostaflow.learning.draws import Draws, draw_band, draw_field, draw_intensities, draw_places, draw_stacks
from prostaflow.learning.engine import ArrayOps, Tensor
from prostaflow.learning.intensities import IntensityChanger
from prostaflow.learning.settings import Augmentation

_MOST_RESIDENT_PIXELS = 2**31 - 1  # that an int32 can number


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
        self._compiled = ops.compiled(self._batch)

    def make(self, chosen: np.ndarray, random: np.random.Generator) -> tuple[Tensor, Tensor]:
        """The inputs and the target for a stack around each chosen slice."""
        drawn = {name: self._ops.from_numpy(array) for name, array in self._draw(chosen, random).items()}
        inputs, target = self._compiled({"pixels": self._resident} | drawn)
        return inputs, target

    def _draw(self, chosen: np.ndarray, random: np.random.Generator) -> Draws:
        settings, count, side = self._settings, len(chosen), self._side
        numbers = draw_places(settings, count, self._size, side, random)
        stacks = draw_stacks(settings, chosen, self._stack, self._case_starts, random)
        numbers |= draw_intensities(settings, count, side, random) | draw_field(settings, count, side, random)
        numbers |= draw_band(settings, count, self._size, side, random)
        draws = {name: array.astype(np.float32) for name, array in numbers.items()}
        if self._resident is None:
            draws["pixels"] = self._slices[stacks].reshape(-1, self._slices.shape[-1])
            stacks = np.arange(stacks.size).reshape(stacks.shape)
        return draws | {"first pixel": (stacks * self._size**2).astype(self._ops.index_type)[:, None, None]}

    def _batch(self, drawn: Mapping[str, Tensor]) -> tuple[Tensor, Tensor]:
        ops, side, channels = self._ops, self._side, self._slices.shape[-1]
        row, column = self._places(drawn)
        stacks = self._sampled(drawn, row, column)
        if self._settings.saturation_band:
            stacks = self._intensities.with_band(stacks, drawn, row, column)
        stacks = self._intensities.changed(stacks, drawn)
        if self._settings.narrow_field:
            stacks = stacks * (1 - (1 - drawn["rows"] * drawn["columns"]) * self._is_erasable)
        stacks = ops.transpose(ops.reshape(stacks, (-1, side, side, self._stack, channels)), (0, 3, 1, 2, 4))
        batch = ops.reshape(stacks, (-1, side, side, channels))
        return batch[..., : -self._target_channels], batch[..., -self._target_channels :]

    def _places(self, drawn: Mapping[str, Tensor]) -> list[Tensor]:
        """For each pixel of each stack's crop, its row and its column in the frame."""
        down, across, terms = self._down, self._across, drawn["affine"]
        if self._settings.swell:
            outwards = self._ops.clip((down**2 + across**2) * (2 / self._side) ** 2, 0, 1)
            down, across = (offset * (1 + drawn["swell"] * (1.4 * outwards - 1)) for offset in (down, across))
        places = [terms[axis, 0] * down + terms[axis, 1] * across + terms[axis, 2] for axis in range(2)]
        if self._settings.bend:
            bends = drawn["bend"]
            for axis in range(2):
                places[axis] += down * (bends[axis, 0] * down + bends[axis, 1] * across) + bends[axis, 2] * across**2
        return places

    def _sampled(self, drawn: Mapping[str, Tensor], row: Tensor, column: Tensor) -> Tensor:
        """Bilinear; past the frame's edge the edge repeats. A stack's slices come as channels, which is far faster."""
        ops, size = self._ops, self._size
        row, column = (ops.clip(position, 0, size - 1) for position in (row, column))
        top, left = (ops.to_index(ops.clip(position, 0, size - 2)) for position in (row, column))
        index = drawn["first pixel"] + (top * size + left)
        down, across = row - ops.to_float(top), column - ops.to_float(left)
        shape = (index.shape[0], self._side, self._side, -1)
        corners = [
            ops.reshape(ops.to_float(ops.take_rows(drawn["pixels"], index + offset)), shape)
            for offset in (0, 1, size, size + 1)
        ]
        return _blend(_blend(corners[0], corners[1], across), _blend(corners[2], corners[3], across), down)


def _blend(first: Tensor, second: Tensor, fraction: Tensor) -> Tensor:
    return first + (second - first) * fraction
