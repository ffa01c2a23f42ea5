"""SYNTHIA-RAND-CITYSCAPES (Ros et al.)."""

from pathlib import Path
from typing import Any

from torch import Tensor

from ...core.errors import require
from .base import MaskFormat, Sample
from .cityscapes import Cityscapes
from .files import read_red
from .listing import images_by_stem

_NAMES = [
    None, "sky", "building", "road", "sidewalk", "fence", "vegetation", "pole", "car",
    "traffic sign", "person", "bicycle", "motorcycle", "parking slot", "road work", "traffic light",
    "terrain", "rider", "truck", "bus", "train", "wall", "lane marking",
]  # fmt: skip
_IMAGES = 9400


class SYNTHIA(MaskFormat):
    """`RAND_CITYSCAPES/`, with `RGB/` and the 16-bit masks in `GT/LABELS/`.

    It has no splits of its own. As in the thesis, the last of its 9,400 numbers are held out.

    Args:
        val: The number of validation images, which come before the test images.
        test: The number of test images.
    """

    palette, ids = Cityscapes.palette, dict(enumerate(_NAMES))
    optional_classes = ("parking slot", "road work", "lane marking")
    wrapper, mask_patterns = "RAND_CITYSCAPES", ("GT/LABELS/*",)
    not_about_masks = ("val", "test")

    def __init__(self, val: int = 700, test: int = 700, **settings: Any) -> None:
        super().__init__(**settings)
        require(min(val, test) >= 0, "SYNTHIA's val and test must be 0 or more.")
        self.val, self.test = val, test

    def samples(self, folder: Path, split: str) -> list[Sample]:
        images, masks = images_by_stem(folder / "RGB"), images_by_stem(folder / "GT/LABELS")
        own = (name for name in images if self._split_of(name) == split)
        return [Sample(name, images[name], masks.get(name)) for name in own]

    def read_ids(self, mask: Path) -> Tensor:
        return read_red(mask, spare_channels_are_empty=False)  # green holds the instance

    def _split_of(self, name: str) -> str:
        """By number and not by place, so that a part of the download is split as the whole is."""
        to_the_end = _IMAGES - int(name) if name.isdecimal() else _IMAGES
        return (
            "test"
            if to_the_end <= self.test
            else "val"
            if to_the_end <= self.test + self.val
            else "train"
        )
