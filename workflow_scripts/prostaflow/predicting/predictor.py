"""One model, or the mean of a setup's folds, on one scan at a time."""

from collections.abc import Collection, Mapping
from functools import cache, cached_property
from os import PathLike
from pathlib import Path

import numpy as np

from prostaflow.engine.files import digest_file, digest_json
from prostaflow.engine.typed import to_json
from prostaflow.errors import UserError
from prostaflow.imaging.channels import WHOLE, Part, read_channel, require_covered
from prostaflow.imaging.formats.nifti import as_stored
from prostaflow.imaging.mask_files import MaskRules, Scan, read_mask
from prostaflow.imaging.masks import gland_in
from prostaflow.imaging.reading import read_scan
from prostaflow.imaging.settings import Preparation
from prostaflow.imaging.tasks import CASCADE, GLAND, T2, ZONES, Task
from prostaflow.imaging.views import View, view_of
from prostaflow.imaging.volume import Volume
from prostaflow.learning.worker import Worker
from prostaflow.predicting.segmentation import Segmentation
from prostaflow.predicting.trained import load_models, load_weights

AnyPath = str | PathLike[str]


class Predictor:
    """Segments scans with the model, run, setup or export in `folder`. For research, not for diagnosis.

    A model with a user's own architecture runs the Python files in its folder, and so needs `trust_code`.
    """

    def __init__(self, folder: AnyPath, trust_code: bool = False) -> None:
        self._models = load_models(Path(folder), trust_code)
        networks = [network for model in self._models for network in model.values()]
        self._weights = {network.weights: load_weights(network) for network in networks}
        self.fold_count, tasks = len(self._models), list(self._models[0])
        self.needs_gland, self._takes_gland = tasks[0].is_given_gland, tasks[-1].is_given_gland
        is_zonal = tasks[-1] == ZONES or tasks[-1].own_regions == tuple(zone.name for zone in ZONES.segments)
        self.task = CASCADE if is_zonal else tasks[-1]
        """What its masks hold."""
        self.backend = networks[0].backend
        self._worker = Worker(self.backend)

    @cached_property
    def digest(self) -> str:
        """Of all that it knows of its networks."""
        networks = (network for model in self._models for network in model.values())
        return digest_json([[to_json(each.description), digest_file(each.weights)] for each in networks])

    def further_channels(self, has_gland: bool) -> set[str]:
        return {name for task in self._tasks(has_gland) for name in self._models[0][task].description.channels} - {T2}

    def require_inputs(self, has_gland: bool, channels: Collection[str]) -> None:
        if not has_gland and self.needs_gland:
            raise UserError(
                "this model splits a given gland. Give its mask with --gland, or train with `task: cascade`."
            )
        if has_gland and not self._takes_gland:
            finds = "the gland and no zones" if self.task == GLAND else "its regions unaided"
            raise UserError(f"this model finds {finds}, so it has no use for --gland.")
        seen = self.further_channels(has_gland)
        if missing := sorted(seen.difference(channels)):
            raise UserError(f"this model also sees `{missing[0]}`. Give it with --with {missing[0]}=PATH.")
        if unknown := sorted(set(channels) - seen):
            raise UserError(f"this model sees {', '.join([T2, *sorted(seen)])}, so it has no use for `{unknown[0]}`.")

    def predict(
        self,
        scan: AnyPath,
        gland: AnyPath | None = None,
        series: str | None = None,
        channel: int | None = None,
        any_contrast: bool = False,
        channels: Mapping[str, AnyPath | tuple[AnyPath, Part]] | None = None,
    ) -> Segmentation:
        """`gland` is a mask whose non-zero voxels are the gland. With it, a cascade skips its first network.

        `channels` has the path of each further channel, with its `Part` where that holds several images.
        """
        given = {name: each if isinstance(each, tuple) else (each, WHOLE) for name, each in (channels or {}).items()}
        self.require_inputs(gland is not None, given)
        image = as_stored(read_scan(Path(scan), series, channel, must_be_t2=not any_contrast))
        t2 = Scan(image, Path(scan), series)
        further = {name: read_channel(name, Path(path), part, t2) for name, (path, part) in given.items()}
        mask, alone = None if gland is None else _read_gland(Path(gland), t2), {}
        for task in self._tasks(gland is not None):
            mask, alone[task] = self._segment(task, image, {T2: image.voxels} | further, mask)
        assert mask is not None
        for name, (path, _) in given.items():
            require_covered(Path(path), further[name], mask > 0, "Give one that does.")
        sources = [Path(path) for path in (scan, gland, *(path for path, _ in given.values())) if path]
        return Segmentation(sources, series, image, mask, self.task, alone, further)

    def _tasks(self, has_gland: bool) -> list[Task]:
        return [task for task in self._models[0] if task.is_given_gland or not has_gland]

    def _segment(
        self, task: Task, image: Volume, channels: Mapping[str, np.ndarray], gland: np.ndarray | None
    ) -> tuple[np.ndarray, list[np.ndarray]]:
        """The mask of the mean probability; and each network's own, if there are several."""

        @cache
        def seen(preparation: Preparation | None, names: tuple[str, ...]) -> tuple[View, dict[str, np.ndarray]]:
            view = view_of(image, gland, preparation)
            return view, view.inputs([channels[name] for name in names])

        total, alone = None, []
        for network in (model[task] for model in self._models):
            described, weights = network.description, self._weights[network.weights]
            view, inputs = seen(described.preparation, described.channels)
            restored = view.restored(self._worker.predict(str(network.weights), described, weights, inputs))
            if self.fold_count > 1:
                alone.append(view.mask(restored, described.postprocessing, task).voxels)
            total = restored if total is None else np.add(total, restored, out=total)
        assert total is not None
        total /= self.fold_count
        return view.mask(total, described.postprocessing, task).voxels, alone


def _read_gland(path: Path, scan: Scan) -> np.ndarray:
    given = read_mask(path, scan, MaskRules())
    if not (gland := gland_in(given)).any():
        raise UserError(f"{path}: it holds no gland. Give a mask of the gland, or of its zones.")
    return gland
