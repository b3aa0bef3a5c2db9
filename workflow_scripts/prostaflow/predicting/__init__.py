"""Segmenting new scans with trained models. For research, not for diagnosis."""

from prostaflow.predicting.predictor import Predictor
from prostaflow.predicting.segmentation import Segmentation

__all__ = ["Predictor", "Segmentation"]
