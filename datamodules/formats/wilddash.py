"""WildDash 1 and 2 (Zendel et al.), in the 19 classes of Cityscapes."""

import json
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from ...core.digests import digest_of, file_digest
from ...core.errors import UserError, abridge, require
from .base import MaskFormat, Sample
from .cityscapes import Cityscapes
from .files import read_ids, read_image
from .listing import images_by_stem, listed, unpaired

_IDS = "_labelIds"
_LISTS = {"train": "training.txt", "val": "validation.txt"}
_FURTHER = {34: "pickup", 35: "van", 36: "billboard", 37: "street light", 38: "road line"}


class WildDash(MaskFormat):
    """`wd_val_01/`, with `<name>_100000.png` and `<name>_100000_labelIds.png`.

    Args:
        train_share: Its only public labels are for validation. About this share of those frames,
            drawn by name, becomes a training split.
    """

    palette, ids = Cityscapes.palette, Cityscapes.ids
    optional_classes = Cityscapes.optional_classes
    wrapper, mask_patterns = "wd_val_01", (f"*{_IDS}.png",)
    not_about_masks = ("train_share",)

    def __init__(self, train_share: float = 0.0, **settings: Any) -> None:
        super().__init__(**settings)
        require(0 <= train_share <= 1, f"train_share must be from 0 to 1, but is {train_share}.")
        self.train_share = train_share

    def samples(self, folder: Path, split: str) -> list[Sample]:
        files = images_by_stem(folder)
        return [
            Sample(name, image, files.get(name + _IDS))
            for name, image in files.items()
            if name.endswith("_100000") and self._split_of(name) == split
        ]

    def _split_of(self, name: str) -> str:
        return "train" if int(digest_of(name), 16) % 1000 < 1000 * self.train_share else "val"


class _Panoptic(NamedTuple):
    digest: str = ""
    categories: dict[int, str] = {}
    segments: dict[str, dict[int, int]] = {}
    """By a mask's stem, the category of each of its segments."""


class WildDash2(MaskFormat):
    """`images/`, `random_split/`, and `panoptic/` with `panoptic.json` or `*_labelIds.png`."""

    palette, wrapper = Cityscapes.palette, "wd_public_v2p0"

    def locate(self, data_root: Path, cache_dir: Path) -> Path:
        folder = super().locate(data_root, cache_dir)
        path = folder / "panoptic.json"
        self._panoptic = (
            _read_panoptic(path.absolute(), path.stat().st_ctime_ns)
            if path.exists()
            else _Panoptic()
        )
        known = {**Cityscapes.ids, **_FURTHER}
        self.ids = known | {
            i: name for i, name in self._panoptic.categories.items() if i not in known
        }
        self.optional_classes = {name for name in self.ids.values() if name} - set(self.palette)
        return folder

    def samples(self, folder: Path, split: str) -> list[Sample]:
        images, masks = self._files(folder)
        lists = folder / "random_split"
        if not lists.is_dir():
            names = list(images) if split == "train" else []
        else:
            names = listed(lists / _LISTS[split], images) if split in _LISTS else []
        return [Sample(name, images[name], masks.get(name)) for name in names]

    def unpaired_masks(self, folder: Path) -> list[Path]:
        return unpaired(*self._files(folder))

    def read_ids(self, mask: Path) -> Tensor:
        if mask.stem.endswith(_IDS):
            return read_ids(mask)
        red, green, blue = read_image(mask).numpy().astype(np.int32)
        segments, which = np.unique(red | green << 8 | blue << 16, return_inverse=True)
        categories = {0: 0} | self._panoptic.segments.get(mask.stem, {})
        strangers = [segment for segment in segments.tolist() if segment not in categories]
        require(
            not strangers, f"{mask} holds segments that panoptic.json lacks: {abridge(strangers)}."
        )
        return torch.tensor([categories[s] for s in segments.tolist()])[which.reshape(red.shape)]

    def mask_encoding(self) -> list[str]:
        return [type(self).__qualname__, self._panoptic.digest]

    def _files(self, folder: Path) -> tuple[dict[str, Path], dict[str, Path]]:
        """The official converter's id masks win over the panoptic ones, wherever they lie."""
        files = images_by_stem(folder, recursive=True).items()
        converted = {Path(n).name.removesuffix(_IDS): path for n, path in files if n.endswith(_IDS)}
        images, panoptic = (
            {n.removeprefix(top): p for n, p in files if n.startswith(top) and not n.endswith(_IDS)}
            for top in ("images/", "panoptic/")
        )
        return images, panoptic | converted


@lru_cache(maxsize=1)
def _read_panoptic(path: Path, changed: int) -> _Panoptic:
    try:
        content = json.loads(path.read_bytes())
        segments = {
            Path(entry["file_name"]).stem: {
                s["id"]: s["category_id"] for s in entry["segments_info"]
            }
            for entry in content["annotations"]
        }
        categories = {category["id"]: category["name"] for category in content["categories"]}
    except (LookupError, TypeError, ValueError) as error:
        raise UserError(f"{path} is not in COCO's panoptic format: {error!r}.") from error
    return _Panoptic(file_digest(path), categories, segments)
