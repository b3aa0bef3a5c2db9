"""Writing an array as .npy."""

import io
from pathlib import Path

import numpy as np


def write_array(path: Path, array: np.ndarray) -> None:
    # Written straight to a file, NumPy reports a full disk only as a short count.
    np.save(content := io.BytesIO(), array)
    path.write_bytes(content.getbuffer())
