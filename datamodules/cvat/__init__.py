"""CVAT's formats "Segmentation mask 1.1" and "ImageNet 1.0", out and back in."""

from .answers import Answers, read_answers
from .request import check_class_names, write_request

__all__ = ["Answers", "check_class_names", "read_answers", "write_request"]
