"""One model, or the mean of a setup's folds, on one scan at a time."""

from collections.abc import Sequence
from functools import cache
from os import PathLike
from pathlib import Path

import numpy as np

from prostaflow.errors import UserError
from prostaflow.imaging.formats.nifti import as_stored
from prostaflow.imaging.mask_files import MaskRules, Scan, read_mask
from prostaflow.imaging.masks import gland_in
from prostaflow.imaging.reading import read_scan
from prostaflow.imaging.settings import Preparation
from prostaflow.imaging.tasks import GLAND, ZONES
from prostaflow.imaging.views import View
from prostaflow.imaging.volume import Volume
from prostaflow.learning.worker import Worker
from prostaflow.predicting.segmentation import Segmentation
from prostaflow.predicting.trained import StoredNetwork, load_models

AnyPath = str | PathLike[str]


class Predictor:
    """Segments scans with the model, run or setup in `folder`. For research, not for diagnosis."""

    def __init__(self, folder: AnyPath) -> None:
        self._models = load_models(Path(folder))
        self.fold_count = len(self._models)
        self.finds_gland, self.finds_zones = GLAND in self._models[0], ZONES in self._models[0]
        self._worker = Worker(next(iter(self._models[0].values())).description.network.backend)

    def require_gland_as_needed(self, is_given: bool) -> None:
        if not is_given and not self.finds_gland:
            raise UserError(
                "this model splits a given gland. Give its mask with --gland, or train with `task: cascade`."
            )
        if is_given and not self.finds_zones:
            raise UserError("this model finds the gland and no zones, so it has no use for --gland.")

    def predict(
        self,
        scan: AnyPath,
        gland: AnyPath | None = None,
        series: str | None = None,
        channel: int | None = None,
        any_contrast: bool = False,
    ) -> Segmentation:
        """`gland` is a mask whose non-zero voxels are the gland. With it, a cascade skips its first network."""
        self.require_gland_as_needed(gland is not None)
        image = as_stored(read_scan(Path(scan), series, channel, must_be_t2=not any_contrast))
        mask = None if gland is None else _read_gland(Path(gland), Scan(image, Path(scan), series))
        alone = {}
        for task in self._models[0]:
            if gland is None or task.is_given_gland:
                mask, alone[task.name] = _segment(self._worker, image, mask, [model[task] for model in self._models])
        assert mask is not None
        return Segmentation(
            [Path(path) for path in (scan, gland) if path], series, image, mask, self.finds_zones, alone
        )


def _read_gland(path: Path, scan: Scan) -> np.ndarray:
    given = read_mask(path, scan, MaskRules())
    if not (gland := gland_in(given)).any():
        raise UserError(f"{path}: it holds no gland. Give a mask of the gland, or of its zones.")
    return gland


def _segment(
    worker: Worker, image: Volume, gland: np.ndarray | None, networks: Sequence[StoredNetwork]
) -> tuple[np.ndarray, list[np.ndarray]]:
    """The mask of the mean probability; and each network's own, if there are several."""

    @cache
    def seen(preparation: Preparation) -> tuple[View, dict[str, np.ndarray]]:
        view = View(image, gland, preparation)
        return view, view.inputs()

    total, alone = None, []
    for network in networks:
        view, inputs = seen(network.description.preparation)
        restored = view.restored(
            worker.predict(str(network.weights_path), network.description, network.weights, inputs)
        )
        if len(networks) > 1:
            alone.append(view.mask(restored, network.description.postprocessing).voxels)
        total = restored if total is None else np.add(total, restored, out=total)
    assert total is not None
    total /= len(networks)
    return view.mask(total, network.description.postprocessing).voxels, alone
