"""Readers for datasets as they are distributed, one file per layout."""

from .base import SPLITS, Format, MaskFormat, Sample
from .bsds500 import BSDS500
from .camvid import CamVid
from .carla import CARLA
from .cityscapes import Cityscapes
from .class_folders import ClassFolders
from .derived import Borders, Redrawn
from .id_masks import IdMasks
from .idda import IDDA
from .street_world import StreetWorld

__all__ = [
    "BSDS500",
    "CARLA",
    "IDDA",
    "SPLITS",
    "Borders",
    "CamVid",
    "Cityscapes",
    "ClassFolders",
    "Format",
    "IdMasks",
    "MaskFormat",
    "Redrawn",
    "Sample",
    "StreetWorld",
]
