"""Trained networks in a process of their own, which a framework may change as it likes: `BACKEND SOCKET`."""

import gc
import os
import socket
import subprocess
import sys
import threading
import weakref
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from importlib.util import find_spec
from multiprocessing.connection import Connection
from pathlib import Path

import numpy as np

from prostaflow.allocator import collect_garbage_seldom, keep_freed_memory
from prostaflow.engine.cluster.frameworks import move_into_environment
from prostaflow.engine.optional_imports import skip_optional_imports
from prostaflow.errors import UserError
from prostaflow.learning.engine import import_framework, open_engine
from prostaflow.learning.inference import channel_count, predict_arrays
from prostaflow.learning.models import InferenceSettings
from prostaflow.learning.nnunet.settings import LIBRARY, NNUNET, NnUnetDescription
from prostaflow.learning.onnx.running import GRAPH, RUNTIME, Session, import_runtime

Arrays = Mapping[str, np.ndarray]
Described = InferenceSettings | NnUnetDescription
Predict = Callable[[Arrays], np.ndarray]


class Worker:
    """The caller's end. The process starts at once, so that its framework loads while a scan is read."""

    def __init__(self, backend: str) -> None:
        self._backend, self._lock = backend, threading.Lock()
        self._start()

    def predict(self, name: str, settings: Described, weights: Arrays, arrays: Arrays) -> np.ndarray:
        """`name` is that of the weights' file. They are sent only once."""
        with self._lock:
            if not self._stop.alive or self._owner != os.getpid():
                self._start()
            try:
                self._connection.send((name, settings, None if name in self._sent else weights, arrays))
                answer: np.ndarray | Exception = self._connection.recv()
            except (EOFError, OSError) as error:
                self._stop()
                raise UserError(f"{self._backend} stopped: see above. If it is silent, memory ran out.") from error
            except BaseException:  # after an interrupt, the next answer would be this scan's
                self._stop()
                raise
            if isinstance(answer, Exception):
                raise answer
            self._sent.add(name)
            return answer

    def _start(self) -> None:
        ours, theirs = socket.socketpair()
        command = [sys.executable, "-P", "-m", __name__, self._backend, str(theirs.fileno())]
        search_path = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), str(Path(__file__).parents[2])]))
        with theirs:
            process = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                env=os.environ | {"PYTHONPATH": search_path},
                start_new_session=True,  # Ctrl-C is for the caller
            )
        ours.setblocking(True)
        self._connection, self._owner = Connection(ours.detach()), os.getpid()
        self._sent: set[str] = set()
        self._stop = weakref.finalize(self, _end, process, self._owner)


def _end(process: subprocess.Popen[bytes], owner: int) -> None:
    if owner == os.getpid():  # a forked copy of the caller must leave it alone
        process.kill()
        process.wait()


def _serve(backend: str, connection: Connection) -> None:
    with suppress(ImportError):  # the first request reports it
        if backend == RUNTIME:
            import_runtime()
        else:
            import_framework("torch" if backend == LIBRARY else backend)
    gc.freeze()
    loaded: dict[str, Predict] = {}
    with suppress(EOFError, ConnectionError):
        while True:
            name, settings, weights, arrays = connection.recv()
            answer: np.ndarray | Exception
            try:
                if weights is not None:
                    loaded[name] = _loaded(name, settings, weights, arrays)
                answer = loaded[name](arrays)
            except UserError as error:
                answer = error
            except Exception as error:  # unpickling a framework's own error would import it into the caller
                answer = UserError(f"{backend} failed with {type(error).__name__}: {error}")
            connection.send(answer)


def _loaded(name: str, settings: Described, weights: Arrays, arrays: Arrays) -> Predict:
    if isinstance(settings, NnUnetDescription):
        if not find_spec(LIBRARY):
            raise UserError(f"{name} is nnU-Net's, which is not installed. Run `prostaflow install {NNUNET}`.")
        from prostaflow.learning.nnunet.inference import Loaded

        return Loaded(weights, settings.nnunet.configuration).predict
    if GRAPH in weights:
        return partial(predict_arrays, Session(weights[GRAPH].tobytes()), settings=settings)
    if not find_spec(settings.network.backend):
        raise UserError(
            f"{name} needs {settings.network.backend}, which is not installed. Run `prostaflow export-model` where it "
            "is, and give the folder that it writes."
        )
    engine = open_engine(settings, channel_count(arrays))
    try:
        engine.load(weights)
    except (KeyError, RuntimeError, ValueError) as error:
        raise UserError(f"{name} does not fit its model.json. Copy the folder again.") from error
    return partial(predict_arrays, engine, settings=settings)


if __name__ == "__main__":
    move_into_environment(sys.argv[1])
    collect_garbage_seldom()
    keep_freed_memory()
    skip_optional_imports()
    _serve(sys.argv[1], Connection(int(sys.argv[2])))
