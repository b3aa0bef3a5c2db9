"""Running a trained network over one scan's slices."""

import numpy as np

from prostaflow.errors import UserError
from prostaflow.learning.engine import Engine

_BATCH_SIZE = 8


def predict_slices(engine: Engine, inputs: np.ndarray, side: int) -> np.ndarray:
    """Probabilities within the central `side` pixels of the frame, and zero around them."""
    start = (inputs.shape[1] - side) // 2
    window = np.s_[:, start : start + side, start : start + side]
    # Every batch has one shape, so a framework traces the network once.
    padded = np.pad(inputs[window].astype(np.float32), [(0, -len(inputs) % _BATCH_SIZE), (0, 0), (0, 0), (0, 0)])
    batches = np.split(padded, len(padded) // _BATCH_SIZE)
    probability = np.zeros(inputs.shape[:3], np.float32)
    probability[window] = np.concatenate([engine.predict(batch) for batch in batches])[: len(inputs)]
    if not np.isfinite(probability).all():
        raise UserError("the model's output is not a number, so its training diverged. Lower its `learning_rate`.")
    return probability.clip(0, 1)
