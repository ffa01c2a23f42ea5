"""Metrics that are pooled over a whole split."""

from .confusion import ConfusionMatrix, class_scores
from .influence import BORDER_DISTANCES, Influence
from .likelihood import NegativeLogLikelihood

__all__ = [
    "BORDER_DISTANCES",
    "ConfusionMatrix",
    "Influence",
    "NegativeLogLikelihood",
    "class_scores",
]
