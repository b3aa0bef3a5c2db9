"""nnU-Net's fingerprint, plan and preprocessing, from one fold's training cases."""

import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
import SimpleITK as sitk
from nnunetv2.experiment_planning import plan_and_preprocess_api as api

from prostaflow.engine.typed import Json
from prostaflow.learning.devices import thread_count
from prostaflow.learning.nnunet.settings import NnUnetSettings

_NUMBER, _DATASET = 1, "Dataset001_Fold"
_PLANNERS = {
    "standard": "ExperimentPlanner",
    "resenc_m": "nnUNetPlannerResEncM",
    "resenc_l": "nnUNetPlannerResEncL",
    "resenc_xl": "nnUNetPlannerResEncXL",
}


def plan(cases: Iterable[Mapping[str, np.ndarray]], settings: NnUnetSettings, scratch: Path) -> tuple[Json, Json]:
    """Its plans and its dataset.json. Its folders are in `scratch`, whatever the user's own variables say."""
    for name in ("raw", "preprocessed", "results"):
        (scratch / name).mkdir()
        os.environ[f"nnUNet_{name}"] = str((scratch / name).absolute())
    dataset, workers = _write_dataset(cases, len(settings.channels), scratch / "raw" / _DATASET), thread_count()
    api.extract_fingerprints([_NUMBER], num_processes=workers, verbose=False, show_progress_bar=False)
    name = api.plan_experiments([_NUMBER], _PLANNERS[settings.preset])
    api.preprocess_dataset(_NUMBER, name, [settings.configuration], [workers], show_progress_bar=False)
    plans = json.loads((scratch / "preprocessed" / _DATASET / f"{name}.json").read_bytes())
    if settings.batch_size:
        plans["configurations"][settings.configuration]["batch_size"] = settings.batch_size
    return plans, dataset


def _write_dataset(cases: Iterable[Mapping[str, np.ndarray]], contrasts: int, folder: Path) -> Json:
    for part in ("imagesTr", "labelsTr"):
        (folder / part).mkdir(parents=True)
    for number, case in enumerate(cases):
        labels = np.where(case["target"].any(axis=0), 1 + case["target"].argmax(axis=0), 0).astype(np.uint8)
        files = {f"imagesTr/case{number:05}_{channel:04}": each for channel, each in enumerate(case["image"])}
        for name, voxels in (files | {f"labelsTr/case{number:05}": labels}).items():
            image = sitk.GetImageFromArray(voxels)
            image.SetSpacing(case["spacing_mm"][::-1].tolist())
            sitk.WriteImage(image, folder / f"{name}.mha")
    dataset = {
        # These names choose its scaling. A channel past the contrasts is the given gland.
        "channel_names": {str(n): "zscore" if n < contrasts else "nonorm" for n in range(len(case["image"]))},
        "labels": {"background": 0} | {f"region{label}": label for label in range(1, len(case["target"]) + 1)},
        "numTraining": number + 1,
        "file_ending": ".mha",
    }
    (folder / "dataset.json").write_text(json.dumps(dataset))
    return dataset
