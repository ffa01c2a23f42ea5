"""IDDA (Alberti et al.), rendered in CARLA."""

from pathlib import Path

from .base import MaskFormat, Sample
from .listing import images_by_stem, listed, unpaired

_NAMES = [
    None, "building", "fence", "other", "pedestrian", "pole", "road line", "road", "sidewalk",
    "vegetation", "vehicle", "wall", "traffic sign", "traffic light", "guard rail", "dynamic",
    "bicycle", "motorcycle", "rider", "terrain", "sky", "railway", "ground", "static",
]  # fmt: skip


class IDDA(MaskFormat):
    """`images/` and `labels/`, and the names of each split in `train.txt`, `val.txt` and so on."""

    ids = dict(enumerate(_NAMES))

    def unpaired_masks(self, folder: Path) -> list[Path]:
        return unpaired(images_by_stem(folder / "images"), images_by_stem(folder / "labels"))

    def samples(self, folder: Path, split: str) -> list[Sample]:
        listing = folder / f"{split}.txt"
        if not listing.exists():
            return []
        images, masks = images_by_stem(folder / "images"), images_by_stem(folder / "labels")
        return [Sample(name, images[name], masks.get(name)) for name in listed(listing, images)]
