"""Training and evaluation data for the outlier head."""

from .blending import Blending
from .coco import COCO
from .pasted import Pasted
from .pasting import Cutouts, InlierRectangles, Pasting, Rectangles, WholeImages
from .sources import ImageNet, PascalVOC, Photos, Source
from .training import OutlierDataModule
from .world_objects import WorldObjects

__all__ = [
    "COCO",
    "Blending",
    "Cutouts",
    "ImageNet",
    "InlierRectangles",
    "OutlierDataModule",
    "PascalVOC",
    "Pasted",
    "Pasting",
    "Photos",
    "Rectangles",
    "Source",
    "WholeImages",
    "WorldObjects",
]
