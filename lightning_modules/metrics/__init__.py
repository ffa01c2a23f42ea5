"""Metrics that are exact under any batch split and any number of ranks."""

from .confusion import ConfusionMatrix, class_scores

__all__ = ["ConfusionMatrix", "class_scores"]
