"""Metrics that are pooled over a whole split."""

from .by_image import ImageCounts, image_scores, panoptic_scores
from .confusion import ConfusionMatrix, class_scores
from .influence import BORDER_DISTANCES, Influence
from .likelihood import NegativeLogLikelihood
from .ranking import Ranking, ScoreHistograms

__all__ = [
    "BORDER_DISTANCES",
    "ConfusionMatrix",
    "ImageCounts",
    "Influence",
    "NegativeLogLikelihood",
    "Ranking",
    "ScoreHistograms",
    "class_scores",
    "image_scores",
    "panoptic_scores",
]
