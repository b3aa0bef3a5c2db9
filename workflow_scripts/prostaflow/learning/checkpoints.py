"""Saving a training's whole state: at intervals, and when the job is told to stop."""

import hashlib
import os
import signal
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
from safetensors.numpy import load, save

from prostaflow.engine.files import replacing

_INTERVAL_VARIABLE, _DEFAULT_INTERVAL_S = "PROSTAFLOW_CHECKPOINT_SECONDS", 300
_DIGEST_BYTES = 32


class Checkpoints:
    def __init__(self, path: Path) -> None:
        self._path, self._saved = path, time.monotonic()
        self._interval_s = float(os.environ.get(_INTERVAL_VARIABLE, _DEFAULT_INTERVAL_S))
        self.told_to_stop = False

    @contextmanager
    def catching_sigterm(self) -> Iterator[None]:
        usual = signal.signal(signal.SIGTERM, lambda *_: setattr(self, "told_to_stop", True))
        try:
            yield
        finally:
            signal.signal(signal.SIGTERM, usual)

    def is_due(self) -> bool:
        return self.told_to_stop or time.monotonic() - self._saved >= self._interval_s

    def save(self, state: Mapping[str, np.ndarray]) -> None:
        content = save(dict(state))
        with replacing(self._path) as draft, draft.open("wb") as file:
            file.writelines([hashlib.sha256(content).digest(), content])
            file.flush()
            os.fsync(file.fileno())
        self._saved = time.monotonic()

    def load(self) -> dict[str, np.ndarray] | None:
        with suppress(FileNotFoundError), self._path.open("rb") as file:
            digest, content = file.read(_DIGEST_BYTES), file.read()
            if hashlib.sha256(content).digest() == digest:
                return load(content)
            print("The checkpoint is damaged, so training starts again", flush=True)
        return None
