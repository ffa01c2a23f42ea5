"""Metrics that are pooled over a whole split."""

from .confusion import ConfusionMatrix, class_scores
from .influence import BORDER_DISTANCES, Influence
from .likelihood import NegativeLogLikelihood
from .panoptic import PanopticQuality, panoptic_scores
from .ranking import Ranking, ScoreHistograms

__all__ = [
    "BORDER_DISTANCES",
    "ConfusionMatrix",
    "Influence",
    "NegativeLogLikelihood",
    "PanopticQuality",
    "Ranking",
    "ScoreHistograms",
    "class_scores",
    "panoptic_scores",
]
