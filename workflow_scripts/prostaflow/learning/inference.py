"""Running a trained network over one scan's slices."""

from collections.abc import Mapping
from typing import Protocol

import numpy as np

from prostaflow.errors import UserError
from prostaflow.learning.models import InferenceSettings

BATCH_SIZE = 8


class Predicts(Protocol):
    def predict(self, inputs: np.ndarray) -> np.ndarray: ...


def channel_count(arrays: Mapping[str, np.ndarray]) -> int:
    return int(arrays["image"].shape[-1] + arrays["hints"].shape[-1])


def predict_arrays(engine: Predicts, arrays: Mapping[str, np.ndarray], settings: InferenceSettings) -> np.ndarray:
    """A prepared scan's probabilities, in the precision that a study stores."""
    inputs, network = np.concatenate([arrays["image"], arrays["hints"]], axis=-1), settings.network
    views = [np.s_[:, :, ::step] for step in ((1, -1) if settings.mirror else (1,))]
    probabilities = [
        predict_slices(engine, inputs[view], settings.test_side, 2**network.depth, network.stack > 1)[view]
        for view in views
    ]
    mean = np.mean(probabilities, axis=0)
    # Rounding smaller numbers to half precision is very slow.
    return np.asarray(np.where(mean >= np.finfo(np.float16).smallest_normal, mean, 0), np.float16)


def predict_slices(
    engine: Predicts, inputs: np.ndarray, side: int | None, unit: int = 1, together: bool = False
) -> np.ndarray:
    """Probabilities within the central `side` pixels of the frame, or all of it, and zero around them.

    The network needs a multiple of `unit` pixels. If it looks across slices, they go through it `together`.
    Several regions lie along a fourth axis.
    """
    start = (inputs.shape[1] - side) // 2 if side else 0
    window = np.s_[:, start : start + side, start : start + side] if side else np.s_[:]
    shape = inputs[window].shape[:3]
    # Every batch has one shape, so a framework traces the network once.
    batch_size = len(inputs) if together else BATCH_SIZE
    margins = [(0, -length % multiple) for length, multiple in zip(shape, (batch_size, unit, unit), strict=True)]
    padded = np.pad(inputs[window].astype(np.float32), [*margins, (0, 0)])
    predicted = np.concatenate([engine.predict(batch) for batch in np.split(padded, len(padded) // batch_size)])
    probability = np.zeros((*inputs.shape[:3], predicted.shape[-1]), np.float32)
    probability[window] = predicted[tuple(map(slice, shape))]
    if not np.isfinite(probability).all():
        raise UserError("the model's output is not a number, so its training diverged. Lower its `learning_rate`.")
    return (probability[..., 0] if probability.shape[-1] == 1 else probability).clip(0, 1)
