"""A digest of an architecture's code. Weights fit any code with the same shapes, and then give wrong masks."""

from functools import cache

from prostaflow.engine.code import describe_code
from prostaflow.engine.files import digest_json

# What release 0.1.0 had, whose models do not say.
_FIRST_RELEASED = {
    "compact": "dd9aa1b9c156b664",
    "pix2pix": "de832d69e5cfb2aa",
    "segnet": "ee452a5c0c765aaf",
    "unet": "8fb96f814c968234",
    "znet": "42b40be2db4b64df",
}


@cache
def network_code(architecture: str) -> str:
    """Of the module and of the layers that it imports, without the settings and the engine."""
    shared = describe_code(("prostaflow.learning.engine",)).modules
    own = [digest for module, digest in describe_code((architecture,)).modules.items() if module not in shared]
    return digest_json(own)[:16]


def is_todays_network(architecture: str, stored_code: str | None) -> bool:
    now = network_code(architecture)
    return (stored_code or _FIRST_RELEASED.get(architecture.rpartition(".")[2], now)) == now
