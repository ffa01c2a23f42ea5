"""Readers for datasets as they are distributed, one file per layout."""

from .anomalies import LostAndFound, RoadAnomaly, SegmentMeIfYouCan
from .base import SPLITS, AnomalyFormat, Format, MaskFormat, Sample
from .bsds500 import BSDS500
from .camvid import CamVid
from .carla import CARLA
from .cityscapes import Cityscapes
from .class_folders import ClassFolders
from .derived import Borders, Redrawn
from .folder import Folder, StoredMasks
from .gta5 import GTA5
from .idda import IDDA
from .sketchy import Sketchy
from .street_world import StreetWorld, WorldUnknowns
from .supplied import SuppliedClasses, SuppliedMasks
from .synthia import SYNTHIA
from .vistas import Vistas
from .voc import VOC
from .wilddash import WildDash, WildDash2

__all__ = [
    "BSDS500",
    "CARLA",
    "GTA5",
    "IDDA",
    "SPLITS",
    "SYNTHIA",
    "VOC",
    "AnomalyFormat",
    "Borders",
    "CamVid",
    "Cityscapes",
    "ClassFolders",
    "Folder",
    "Format",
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
    "WildDash2",
    "WorldUnknowns",
]
