"""IDDA (Alberti et al.), rendered in CARLA."""

from pathlib import Path

from ...core.errors import abridge, require
from ...core.text import read_lines
from .base import MaskFormat, Sample
from .files import images_by_stem

_NAMES = [
    None, "building", "fence", "other", "pedestrian", "pole", "road line", "road", "sidewalk",
    "vegetation", "vehicle", "wall", "traffic sign", "traffic light", "guard rail", "dynamic",
    "bicycle", "motorcycle", "rider", "terrain", "sky", "railway", "ground", "static",
]  # fmt: skip


class IDDA(MaskFormat):
    """`images/` and `labels/`, and the names of each split in `train.txt`, `val.txt` and so on."""

    ids = dict(enumerate(_NAMES))

    def samples(self, folder: Path, split: str) -> list[Sample]:
        listing = folder / f"{split}.txt"
        if not listing.exists():
            return []
        names = sorted(set(read_lines(listing)))
        images, masks = images_by_stem(folder / "images"), images_by_stem(folder / "labels")
        missing = [repr(name) for name in names if name not in images]
        require(
            not missing,
            f"{listing} names {abridge(missing)}, but {folder / 'images'} has no such image. "
            "List one name a line, without its extension.",
        )
        return [Sample(name, images[name], masks.get(name)) for name in names]
