"""Running a trained network over one scan's slices."""

import numpy as np

from prostaflow.errors import UserError
from prostaflow.learning.engine import Engine

_BATCH_SIZE = 8


def predict_slices(engine: Engine, inputs: np.ndarray) -> np.ndarray:
    """Every batch has one shape, so a framework traces the network once."""
    padded = np.pad(inputs.astype(np.float32), [(0, -len(inputs) % _BATCH_SIZE), (0, 0), (0, 0), (0, 0)])
    batches = np.split(padded, len(padded) // _BATCH_SIZE)
    probability = np.concatenate([engine.predict(batch) for batch in batches])[: len(inputs)]
    if not np.isfinite(probability).all():
        raise UserError("the model's output is not a number, so its training diverged. Lower its `learning_rate`.")
    return probability
