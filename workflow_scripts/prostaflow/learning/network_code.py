"""A digest of an architecture's code. Weights fit any code with the same shapes, and then give wrong masks."""

from functools import cache

from prostaflow.store.code import describe_code, digest_statements

# What release 0.1.0 had, whose models do not say. An edit that leaves a network's results as they are goes here too,
# as the digest that it gives beside the one that it stands for.
FIRST_RELEASED = {
    "compact": "620bb48613b3e69e",
    "pix2pix": "5589bfddf15a70d0",
    "segnet": "961abc223b1b5c28",
    "unet": "5a9a770f249593ec",
    "znet": "fb95a850390525ba",
}
_SAME_NETWORK_AS: dict[str, str] = {}


@cache
def network_code(architecture: str) -> str:
    """Of the module and of the layers that it imports, without the settings and the engine."""
    shared = describe_code(("prostaflow.learning.engine",))["modules"]
    own = [module for module in describe_code((architecture,))["modules"] if module not in shared]
    digest = digest_statements(own)[:16]
    return _SAME_NETWORK_AS.get(digest, digest)
