"""One scan as a network sees it, and the network's answer back on the scan's own grid."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from prostaflow.imaging.frames import choose_frame
from prostaflow.imaging.labels import zone_labels
from prostaflow.imaging.postprocessing import to_mask, to_regions
from prostaflow.imaging.preparation import network_inputs, network_target
from prostaflow.imaging.settings import Postprocessing, Preparation
from prostaflow.imaging.tasks import Task
from prostaflow.imaging.volume import Volume


class View(ABC):
    """Channels and masks come and go on the image's grid, in its stored order. `gland` is given or predicted."""

    def __init__(self, image: Volume, gland: np.ndarray | None) -> None:
        self._image, self._upright = image, image.in_lps_order()
        self._gland = None if gland is None else self._in_lps_order(gland > 0)

    @abstractmethod
    def inputs(self, channels: Sequence[np.ndarray] = ()) -> dict[str, np.ndarray]:
        """Without `channels`, of the image alone."""

    @abstractmethod
    def target(self, regions: Sequence[np.ndarray]) -> np.ndarray: ...

    @abstractmethod
    def restored(self, probability: np.ndarray) -> np.ndarray:
        """As [region, slice, row, column], for `mask`. It may first be averaged with other networks'."""

    @abstractmethod
    def _labels(self, restored: np.ndarray, settings: Postprocessing, task: Task) -> np.ndarray: ...

    def mask(self, restored: np.ndarray, settings: Postprocessing, task: Task) -> Volume:
        return self._upright.holding(self._labels(restored, settings, task)).on_grid_of(self._image)

    def _channels(self, given: Sequence[np.ndarray]) -> list[np.ndarray]:
        return list(map(self._in_lps_order, given)) or [self._upright.voxels]

    def _in_lps_order(self, voxels: np.ndarray) -> np.ndarray:
        return self._image.holding(voxels).in_lps_order().voxels


class FramedView(View):
    def __init__(self, image: Volume, gland: np.ndarray | None, settings: Preparation) -> None:
        super().__init__(image, gland)
        # Where a cascade found no gland, there is nothing to frame; the mask comes out empty whatever is seen.
        self._framed = self._gland if self._gland is None or self._gland.any() else ~self._gland
        self._frame, self._settings = choose_frame(self._upright, self._framed, settings), settings

    def inputs(self, channels: Sequence[np.ndarray] = ()) -> dict[str, np.ndarray]:
        return network_inputs(self._channels(channels), self._framed, self._frame, self._settings)

    def target(self, regions: Sequence[np.ndarray]) -> np.ndarray:
        return network_target(list(map(self._in_lps_order, regions)), self._framed, self._frame, self._settings)

    def restored(self, probability: np.ndarray) -> np.ndarray:
        if probability.ndim == 3:
            return self._frame.restore(probability)[None]
        return np.stack([self._frame.restore(planes) for planes in np.moveaxis(probability, -1, 0)])

    def _labels(self, restored: np.ndarray, settings: Postprocessing, task: Task) -> np.ndarray:
        spacing_mm = self._upright.spacing_mm.round(4)
        if task.own_regions:
            return to_regions(restored, task.own_regions, spacing_mm, settings)
        return to_mask(restored[0], self._gland, spacing_mm, settings)


class WholeView(View):
    """For a method that resamples and scales for itself. Its arrays have their channels first."""

    def inputs(self, channels: Sequence[np.ndarray] = ()) -> dict[str, np.ndarray]:
        images = [np.nan_to_num(each, nan=np.nanmin(each)) for each in self._channels(channels)]
        given = [] if self._gland is None else [self._gland]
        return {"image": np.array([*images, *given], np.float32), "spacing_mm": self._upright.spacing_mm.round(4)}

    def target(self, regions: Sequence[np.ndarray]) -> np.ndarray:
        return np.stack(list(map(self._in_lps_order, regions)))

    def restored(self, probability: np.ndarray) -> np.ndarray:
        return probability.astype(np.float32)

    def _labels(self, restored: np.ndarray, settings: Postprocessing, task: Task) -> np.ndarray:
        """The likeliest of the background and the regions."""
        labels = np.where(restored.max(axis=0) > 1 - restored.sum(axis=0), 1 + restored.argmax(axis=0), 0)
        return labels.astype(np.uint8) if self._gland is None else zone_labels(self._gland, self._gland & (labels > 0))


def view_of(image: Volume, gland: np.ndarray | None, settings: Preparation | None) -> View:
    return FramedView(image, gland, settings) if settings else WholeView(image, gland)
