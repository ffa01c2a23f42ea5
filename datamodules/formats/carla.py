"""Recordings from the CARLA simulator (Dosovitskiy et al.)."""

import re
from pathlib import Path
from typing import Any

from torch import Tensor

from ...core.errors import require
from .base import SPLITS, MaskFormat, Sample
from .cityscapes import Cityscapes
from .files import read_red
from .listing import images_by_stem, subfolders, unpaired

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
        splits: The recordings of each split. By default, `val` and `test` are those of that name,
            and all others are for training, as are `images/` in the root itself.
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
        for recording in self._recordings(folder, split):
            images, masks = _files(folder / recording)
            require(
                bool(images) or self.splits is None,
                f"splits names {recording}, but {folder / recording / 'images'} holds no image.",
            )
            samples += [
                Sample(f"{recording}/{n}".lstrip("/"), path, masks.get(n))
                for n, path in images.items()
            ]
        return samples

    def unpaired_masks(self, folder: Path) -> list[Path]:
        files = (_files(folder / name) for s in SPLITS for name in self._recordings(folder, s))
        return [mask for images, masks in files for mask in unpaired(images, masks)]

    def read_ids(self, mask: Path) -> Tensor:
        return read_red(mask)

    def _recordings(self, folder: Path, split: str) -> list[str]:
        if self.splits is not None:
            return self.splits.get(split, [])
        others = [path.name for path in subfolders(folder) if path.name not in SPLITS[1:]]
        return ["", *others] if split == "train" else [split]


def _files(recording: Path) -> tuple[dict[str, Path], dict[str, Path]]:
    images, masks = recording / "images", recording / "labels"
    return images_by_stem(images, recursive=True), images_by_stem(masks, recursive=True)
