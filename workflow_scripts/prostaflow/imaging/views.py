"""One scan as a network sees it, and the network's answer back on the scan's own grid."""

import numpy as np

from prostaflow.imaging.frames import choose_frame
from prostaflow.imaging.postprocessing import to_mask
from prostaflow.imaging.preparation import network_inputs, network_target
from prostaflow.imaging.settings import Postprocessing, Preparation
from prostaflow.imaging.volume import Volume


class View:
    """Masks come and go on the image's grid, in its stored order. `gland` is given or predicted, for the zones."""

    def __init__(self, image: Volume, gland: np.ndarray | None, settings: Preparation) -> None:
        self._image, self._upright, self._settings = image, image.in_lps_order(), settings
        self._gland = None if gland is None else self._in_lps_order(gland > 0)
        # Where a cascade found no gland, there is nothing to frame; the mask comes out empty whatever is seen.
        self._framed = self._gland if self._gland is None or self._gland.any() else ~self._gland
        self._frame = choose_frame(self._upright, self._framed, settings)

    def inputs(self) -> dict[str, np.ndarray]:
        return network_inputs(self._upright.voxels, self._framed, self._frame, self._settings)

    def target(self, region: np.ndarray) -> np.ndarray:
        return network_target(self._in_lps_order(region), self._framed, self._frame, self._settings)

    def restored(self, probability: np.ndarray) -> np.ndarray:
        """For `mask`, perhaps averaged with other networks'."""
        return self._frame.restore(probability)

    def mask(self, restored: np.ndarray, settings: Postprocessing) -> Volume:
        mask = to_mask(restored, self._gland, self._upright.spacing_mm.round(4), settings)
        return self._upright.holding(mask).on_grid_of(self._image)

    def _in_lps_order(self, voxels: np.ndarray) -> np.ndarray:
        return self._image.holding(voxels).in_lps_order().voxels
