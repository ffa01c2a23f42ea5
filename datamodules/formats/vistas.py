"""Mapillary Vistas (Neuhold et al.), read in the 19 classes of Cityscapes."""

from pathlib import Path
from typing import Any, Literal

from ...core.errors import require
from .base import MaskFormat, Sample
from .cityscapes import Cityscapes
from .listing import images_by_stem, unpaired

_Groups = dict[str, list[int]]

_NARROW_1: _Groups = {
    "road": [13, 24, 41], "sidewalk": [2, 15], "building": [17], "wall": [6], "fence": [3],
    "pole": [45, 47], "traffic light": [48], "traffic sign": [50], "vegetation": [30],
    "terrain": [29], "sky": [27], "person": [19], "rider": [20, 21, 22], "car": [55], "truck": [61],
    "bus": [54], "train": [58], "motorcycle": [57], "bicycle": [52],
}  # fmt: skip
_WIDE_1 = _NARROW_1 | {
    "road": [7, 8, 10, 12, 13, 14, 23, 24], "sidewalk": [2, 9, 11, 15], "building": [16, 17, 18],
    "fence": [3, 4], "traffic sign": [46, 50], "terrain": [26, 28, 29],
}  # fmt: skip
# Version 2.0 divides the classes of 1.2 further. Each part goes where the whole did.
_MARKINGS, _ZEBRAS = range(35, 59), {45, 56}
_NARROW_2: _Groups = {
    "road": [21, 74, *(label for label in _MARKINGS if label not in _ZEBRAS)], "sidewalk": [4, 24],
    "building": [27, 28], "wall": [12], "fence": [5], "pole": [85, 88],
    "traffic light": [*range(90, 96)], "traffic sign": [99, 100, 101, 103], "vegetation": [64],
    "terrain": [63], "sky": [61], "person": [30, 31], "rider": [32, 33, 34], "car": [108],
    "truck": [114], "bus": [107], "train": [111], "motorcycle": [110], "bicycle": [105],
}  # fmt: skip
_WIDE_2 = _NARROW_2 | {
    "road": [13, 14, 16, 17, 18, 20, 21, 22, 23, *_MARKINGS], "sidewalk": [4, 15, 19, 24, 25],
    "building": [26, 27, 28, 29], "fence": [5, 6], "traffic sign": [87, 99, 100, 101, 103],
    "terrain": [60, 62, 63],
}  # fmt: skip
_VERSIONS = {
    "1.2": (66, {"narrow": _NARROW_1, "wide": _WIDE_1}),
    "2.0": (124, {"narrow": _NARROW_2, "wide": _WIDE_2}),
}
_FOLDERS = {"train": "training", "val": "validation", "test": "testing"}


class Vistas(MaskFormat):
    """`training/` and `validation/`, each with `images/`, and `labels/` or `v<version>/labels/`.

    Args:
        mapping: `narrow` is that of Hoyer et al. `wide`, that of Bevandić et al., also counts
            bike lanes as road, bridges as building, and so on.
        version: Of the labels, 1.2 or 2.0. By default 1.2, unless only 2.0 is there.
    """

    palette = Cityscapes.palette

    def __init__(
        self,
        mapping: Literal["narrow", "wide"] = "narrow",
        version: str | float | None = None,
        **settings: Any,
    ) -> None:
        super().__init__(**settings)
        self.mapping, self.version = (
            mapping,
            version and {"2": "2.0"}.get(str(version), str(version)),
        )
        require(self.version in (None, *_VERSIONS), f"version is {version}. Give 1.2 or 2.0.")

    def locate(self, data_root: Path, cache_dir: Path) -> Path:
        folder = super().locate(data_root, cache_dir)
        parts = [folder / part for part in _FOLDERS.values()]
        present = [v for v in _VERSIONS if any(_labels(part, v).is_dir() for part in parts)]
        require(
            self.version in (None, *present), f"{folder} has no labels of version {self.version}."
        )
        self.version = self.version or next(iter(present), "1.2")
        count, mappings = _VERSIONS[str(self.version)]
        named = {label: name for name, labels in mappings[self.mapping].items() for label in labels}
        self.ids = dict.fromkeys(range(count)) | named
        return folder

    def class_names(self, folder: Path) -> list[str]:
        return list(_NARROW_1)

    def samples(self, folder: Path, split: str) -> list[Sample]:
        images, masks = self._files(folder / _FOLDERS[split])
        return [Sample(name, image, masks.get(name)) for name, image in images.items()]

    def unpaired_masks(self, folder: Path) -> list[Path]:
        files = (self._files(folder / part) for part in _FOLDERS.values())
        return [mask for images, masks in files for mask in unpaired(images, masks)]

    def _files(self, part: Path) -> tuple[dict[str, Path], dict[str, Path]]:
        return images_by_stem(part / "images"), images_by_stem(_labels(part, str(self.version)))


def _labels(part: Path, version: str) -> Path:
    versioned = part / f"v{version}" / "labels"
    return versioned if versioned.is_dir() or version != "1.2" else part / "labels"
