"""CVAT's formats "Segmentation mask 1.1" and "ImageNet 1.0", out and back in.

The readers never write among the user's files.
"""

from .classes import read_classes
from .found import Found, Label
from .masks import read_masks
from .request import check_class_names, write_request

__all__ = ["Found", "Label", "check_class_names", "read_classes", "read_masks", "write_request"]
