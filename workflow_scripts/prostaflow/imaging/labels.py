"""The numbers in every mask that the pipeline writes."""

import numpy as np

REGIONS = {"gland": {"gland": 1}, "zones": {"cg": 2, "pz": 1}}
# The region that a task's network learns. In `zones`, PZ is what remains of the given gland.
LEARNED_LABEL = {"gland": REGIONS["gland"]["gland"], "zones": REGIONS["zones"]["cg"]}


def zone_labels(gland: np.ndarray, cg: np.ndarray) -> np.ndarray:
    return np.select([cg, gland], [REGIONS["zones"]["cg"], REGIONS["zones"]["pz"]]).astype(np.uint8)
