"""Readers for datasets as they are distributed, one file per layout."""

from .anomalies import LostAndFound, RoadAnomaly, SegmentMeIfYouCan
from .base import SPLITS, AnomalyFormat, Format, MaskFormat, Sample
from .bsds500 import BSDS500
from .camvid import CamVid
from .carla import CARLA
from .cityscapes import Cityscapes
from .class_folders import ClassFolders
from .derived import Borders, Redrawn
from .id_masks import IdMasks, StoredMasks
from .idda import IDDA
from .sketchy import Sketchy
from .street_world import StreetWorld, WorldUnknowns
from .supplied import SuppliedClasses, SuppliedMasks
from .vistas import Vistas
from .wilddash import WildDash

__all__ = [
    "BSDS500",
    "CARLA",
    "IDDA",
    "SPLITS",
    "AnomalyFormat",
    "Borders",
    "CamVid",
    "Cityscapes",
    "ClassFolders",
    "Format",
    "IdMasks",
    "LostAndFound",
    "MaskFormat",
    "Redrawn",
    "RoadAnomaly",
    "Sample",
    "SegmentMeIfYouCan",
    "Sketchy",
    "StoredMasks",
    "StreetWorld",
    "SuppliedClasses",
    "SuppliedMasks",
    "Vistas",
    "WildDash",
    "WorldUnknowns",
]
