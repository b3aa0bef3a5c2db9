"""A network's DSC on cases that are set aside, after each epoch. It is only written down."""

from collections.abc import Mapping, Sequence
from math import nan
from statistics import fmean

import numpy as np

from prostaflow.learning.engine import Engine
from prostaflow.learning.inference import predict_arrays
from prostaflow.learning.models import InferenceSettings


def validation_dsc_pct(engine: Engine, cases: Sequence[Mapping[str, np.ndarray]], settings: InferenceSettings) -> float:
    """The mean over cases and regions, in the network's own frame and without post-processing."""
    scores = []
    for case in cases:
        true, counted = case["target"][..., :-1] > 0.5, case["target"][..., -1:] > 0.5
        found = (predict_arrays(engine, case, settings).reshape(true.shape) > 0.5) & counted
        both, sizes = (found & true).sum(axis=(0, 1, 2)), found.sum(axis=(0, 1, 2)) + true.sum(axis=(0, 1, 2))
        scores += [200 * both[region] / sizes[region] for region in np.flatnonzero(true.any(axis=(0, 1, 2)))]
    return fmean(scores) if scores else nan
