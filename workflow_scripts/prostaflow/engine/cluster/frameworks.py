"""An environment of its own for TensorFlow or JAX on a GPU, or for nnU-Net.

The first two's CUDA 12 libraries and PyTorch's CUDA 13 ones have the same file names, so no environment can hold both.
"""

import os
import shutil
import subprocess
import sys
from importlib import metadata
from pathlib import Path

from prostaflow.engine.files import digest_json
from prostaflow.errors import UserError

_WITH_CUDA = {"tensorflow": "and-cuda", "jax": "cuda12"}
_SHARED = ("numpy", "safetensors", "keras")
# Its trainer is driven from within, so it is held to the release that the tests ran on.
_NNUNET, _NNUNET_RELEASE, _SHARED_WITH_NNUNET = (
    "nnunetv2",
    "2.8.1",
    ("numpy", "safetensors", "torch", "scipy", "scikit-image"),
)
_HOME = Path(sys.prefix, "prostaflow-frameworks")
_PACKAGE = Path(__file__).parents[2]
_READY = "ready"


def install(backend: str) -> Path:
    """With this environment's versions, so that both give a training the same key."""
    backend = _NNUNET if backend == "nnunet" else backend
    if backend not in (*_WITH_CUDA, _NNUNET):
        raise UserError(
            f"give `tensorflow`, `jax` or `nnunet`, not {backend!r}. PyTorch comes with its CUDA libraries."
        )
    folder = _folder(backend)
    if (folder / _READY).exists():
        return folder
    try:
        subprocess.run([sys.executable, "-m", "venv", "--clear", folder], check=True)
        subprocess.run([folder / "bin/python", "-m", "pip", "install", *_requirements(backend)], check=True)
    except subprocess.CalledProcessError as error:
        shutil.rmtree(folder, ignore_errors=True)
        raise UserError(
            f"{backend} could not be installed in {folder}, for the reason above. It needs a network, and 8 GB."
        ) from error
    (folder / "package").mkdir()
    (folder / "package" / _PACKAGE.name).symlink_to(_PACKAGE)
    (folder / _READY).touch()
    return folder


def has_environment(backend: str) -> bool:
    return backend in (*_WITH_CUDA, _NNUNET) and _HOME.exists() and (_folder(backend) / _READY).exists()


def move_into_environment(backend: str) -> None:
    """Start this process's command again in the backend's own environment, if it has one."""
    if has_environment(backend):
        python = str(_folder(backend) / "bin/python")
        os.execve(python, [python, *sys.orig_argv[1:]], os.environ | {"PYTHONPATH": str(_folder(backend) / "package")})


def _folder(backend: str) -> Path:
    """An upgrade of this environment gives another."""
    return _HOME / f"{backend}-{digest_json([_requirements(backend), str(_PACKAGE)])[:12]}"


def _requirements(backend: str) -> list[str]:
    if backend == _NNUNET:
        return [f"{_NNUNET}=={_NNUNET_RELEASE}", *(name + _pin(name) for name in _SHARED_WITH_NNUNET)]
    shared = (*_SHARED, "scipy") if backend == "jax" else _SHARED  # Keras imports a part of JAX that needs it
    return [f"{backend}[{_WITH_CUDA[backend]}]{_pin(backend)}", *(name + _pin(name) for name in shared)]


def _pin(name: str) -> str:
    return next((f"=={found.version.partition('+')[0]}" for found in metadata.distributions(name=name)), "")
