"""WildDash 1 (Zendel et al.), in the 19 classes of Cityscapes."""

from pathlib import Path
from typing import Any

from ...core.digests import digest_of
from ...core.errors import require
from .base import MaskFormat, Sample
from .cityscapes import Cityscapes
from .files import images_by_stem


class WildDash(MaskFormat):
    """`wd_val_01/`, with `<name>_100000.png` and `<name>_100000_labelIds.png`.

    Args:
        train_share: Its only public labels are for validation. About this share of those frames,
            drawn by name, becomes a training split.
    """

    palette, ids = Cityscapes.palette, Cityscapes.ids
    not_about_masks = ("train_share",)

    def __init__(self, train_share: float = 0.0, **settings: Any) -> None:
        super().__init__(**settings)
        require(0 <= train_share <= 1, f"train_share must be from 0 to 1, but is {train_share}.")
        self.train_share = train_share

    def samples(self, folder: Path, split: str) -> list[Sample]:
        files = images_by_stem(folder / "wd_val_01")
        return [
            Sample(name, image, files.get(f"{name}_labelIds"))
            for name, image in files.items()
            if name.endswith("_100000") and self._split_of(name) == split
        ]

    def _split_of(self, name: str) -> str:
        return "train" if int(digest_of(name), 16) % 1000 < 1000 * self.train_share else "val"
