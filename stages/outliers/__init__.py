"""Open-set segmentation: the ladder network, and an outlier head for any segmenter."""

from .head import OutlierStage
from .ladder import LadderStage

__all__ = ["LadderStage", "OutlierStage"]
