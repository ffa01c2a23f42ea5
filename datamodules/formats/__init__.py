"""Readers for datasets as they are distributed, one file per layout."""

from .base import Format, MaskFormat, Sample
from .camvid import CamVid
from .class_folders import ClassFolders
from .idda import IDDA
from .street_world import StreetWorld

__all__ = ["IDDA", "CamVid", "ClassFolders", "Format", "MaskFormat", "Sample", "StreetWorld"]
