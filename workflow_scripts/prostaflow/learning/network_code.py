"""A digest of an architecture's code. Weights fit any code with the same shapes, and then give wrong masks."""

from functools import cache

from prostaflow.engine.code import describe_code
from prostaflow.engine.files import digest_json
from prostaflow.learning.own_code import OwnCode

# The models of release 0.1.0 do not say. This is code that still gives their masks.
_FIRST_RELEASED = {
    "compact": "fe0c4c10962895f3",
    "pix2pix": "cb41d1c4500d1ff1",
    "segnet": "5334690d494c1963",
    "unet": "39e7ce13c22caf61",
    "znet": "dc1f69bae151d62b",
}


def network_code(architecture: str, own_code: OwnCode | None = None) -> str:
    """Of the module and of the layers that it imports, without the settings and the engine."""
    if own_code and own_code.architecture:
        return digest_json([own_code.bare().files, _layers(own_code.imports)])[:16]
    return digest_json(_layers((architecture,)))[:16]


@cache
def _layers(roots: tuple[str, ...]) -> list[str]:
    shared = describe_code(("prostaflow.learning.engine",)).modules
    return [digest for module, digest in describe_code(roots).modules.items() if module not in shared]


def is_todays_network(architecture: str, stored_code: str | None, own_code: OwnCode | None = None) -> bool:
    now = network_code(architecture, own_code)
    return (stored_code or _FIRST_RELEASED.get(architecture.rpartition(".")[2], now)) == now
