"""Mapillary Vistas (Neuhold et al.), read in the 19 classes of Cityscapes."""

from pathlib import Path
from typing import Any, Literal

from .base import MaskFormat, Sample
from .cityscapes import Cityscapes
from .files import images_by_stem

_NARROW = {
    "road": [13, 24, 41], "sidewalk": [2, 15], "building": [17], "wall": [6], "fence": [3],
    "pole": [45, 47], "traffic light": [48], "traffic sign": [50], "vegetation": [30],
    "terrain": [29], "sky": [27], "person": [19], "rider": [20, 21, 22], "car": [55], "truck": [61],
    "bus": [54], "train": [58], "motorcycle": [57], "bicycle": [52],
}  # fmt: skip
_WIDE = _NARROW | {
    "road": [7, 8, 10, 12, 13, 14, 23, 24], "sidewalk": [2, 9, 11, 15], "building": [16, 17, 18],
    "fence": [3, 4], "traffic sign": [46, 50], "terrain": [26, 28, 29],
}  # fmt: skip
_FOLDERS = {"train": "training", "val": "validation", "test": "testing"}


class Vistas(MaskFormat):
    """`training/` and `validation/`, each with `images/`, and `labels/` or `v1.2/labels/`.

    Args:
        mapping: `narrow` is that of Hoyer et al. `wide`, that of Bevandić et al., also counts
            bike lanes as road, bridges as building, and so on.
    """

    palette = Cityscapes.palette

    def __init__(self, mapping: Literal["narrow", "wide"] = "narrow", **settings: Any) -> None:
        super().__init__(**settings)
        self._groups = _NARROW if mapping == "narrow" else _WIDE
        named = {label: name for name, labels in self._groups.items() for label in labels}
        self.ids = dict.fromkeys(range(66)) | named

    def class_names(self, folder: Path) -> list[str]:
        return list(self._groups)

    def samples(self, folder: Path, split: str) -> list[Sample]:
        part = folder / _FOLDERS[split]
        masks = images_by_stem(part / "v1.2" / "labels") or images_by_stem(part / "labels")
        images = images_by_stem(part / "images")
        return [Sample(name, image, masks.get(name)) for name, image in images.items()]
