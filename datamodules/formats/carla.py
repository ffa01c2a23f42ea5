"""Recordings from the CARLA simulator (Dosovitskiy et al.)."""

import re
from pathlib import Path
from typing import Any

from torch import Tensor

from ...core.errors import require
from .base import SPLITS, MaskFormat, Sample
from .cityscapes import Cityscapes
from .files import images_by_stem, read_red

_OLD_TAGS = [
    None, "building", "fence", "other", "person", "pole", "road line", "road", "sidewalk",
    "vegetation", "car", "wall", "traffic sign",
    "sky", "ground", "bridge", "rail track", "guard rail", "traffic light", "static", "dynamic",
    "water", "terrain",
]  # fmt: skip
_NEW_TAGS = [
    None, *Cityscapes.palette, "static", "dynamic", "other", "water", "road line", "ground",
    "bridge", "rail track", "guard rail",
]  # fmt: skip
_TAGS_SINCE = {(0, 9, 14): _NEW_TAGS, (0, 9, 10): _OLD_TAGS, (0, 0, 0): _OLD_TAGS[:13]}


class CARLA(MaskFormat):
    """`<recording>/images/` and `<recording>/labels/`, with each pixel's tag in the red channel.

    Classes go by Cityscapes' names where it has them. Before 0.9.14, every vehicle is a `car`.

    Args:
        version: The simulator's, such as `0.9.14`. Its tags cannot be told from the files.
        splits: The recordings of each split. By default, the one that has the split's name.
    """

    palette = Cityscapes.palette
    not_about_masks = ("splits",)

    def __init__(
        self, version: str | float, splits: dict[str, list[str]] | None = None, **settings: Any
    ) -> None:
        super().__init__(**settings)
        require(
            bool(re.fullmatch(r"\d+\.\d+(\.\d+)+|0\.8", str(version))),
            f"version is {version}. Give CARLA's in full, such as 0.9.14.",
        )
        release = tuple(map(int, str(version).split(".")))
        self.ids = dict(enumerate(next(t for since, t in _TAGS_SINCE.items() if release >= since)))
        self.splits = splits
        strangers = sorted(set(splits or ()) - set(SPLITS))
        require(not strangers, f"splits has {strangers}. Its keys are {', '.join(SPLITS)}.")
        listed = [name for names in (splits or {}).values() for name in names]
        require(len(set(listed)) == len(listed), f"splits must name each recording once: {splits}.")

    def samples(self, folder: Path, split: str) -> list[Sample]:
        samples = []
        for recording in [split] if self.splits is None else self.splits.get(split, []):
            images = images_by_stem(folder / recording / "images", recursive=True)
            masks = images_by_stem(folder / recording / "labels", recursive=True)
            require(
                bool(images) or self.splits is None,
                f"splits names {recording}, but {folder / recording / 'images'} holds no image.",
            )
            samples += [
                Sample(f"{recording}/{n}", path, masks.get(n)) for n, path in images.items()
            ]
        return samples

    def read_ids(self, mask: Path) -> Tensor:
        return read_red(mask)
