"""Cityscapes (Cordts et al.), in the 19 classes of its benchmark."""

from collections.abc import Collection
from pathlib import Path

from .base import MaskFormat, Sample
from .listing import images_by_stem

_CLASSES = {
    7: ("road", "#804080"),
    8: ("sidewalk", "#f423e8"),
    11: ("building", "#464646"),
    12: ("wall", "#66669c"),
    13: ("fence", "#be9999"),
    17: ("pole", "#999999"),
    19: ("traffic light", "#faaa1e"),
    20: ("traffic sign", "#dcdc00"),
    21: ("vegetation", "#6b8e23"),
    22: ("terrain", "#98fb98"),
    23: ("sky", "#4682b4"),
    24: ("person", "#dc143c"),
    25: ("rider", "#ff0000"),
    26: ("car", "#00008e"),
    27: ("truck", "#000046"),
    28: ("bus", "#003c64"),
    31: ("train", "#005064"),
    32: ("motorcycle", "#0000e6"),
    33: ("bicycle", "#770b20"),
}
_OPTIONAL = {
    4: "static", 5: "dynamic", 6: "ground", 9: "parking", 10: "rail track", 14: "guard rail",
    15: "bridge", 16: "tunnel", 18: "pole group", 29: "caravan", 30: "trailer",
}  # fmt: skip


class Cityscapes(MaskFormat):
    """`leftImg8bit/<split>/<city>/` and `gtFine/<split>/<city>/*_gtFine_labelIds.png`."""

    palette = dict(_CLASSES.values())
    optional_classes: Collection[str] = tuple(_OPTIONAL.values())
    ids = dict.fromkeys(range(4)) | {i: name for i, (name, _) in _CLASSES.items()} | _OPTIONAL
    mask_patterns = ("gtFine/train/*/*_labelIds.png", "gtFine/val/*/*_labelIds.png")

    def samples(self, folder: Path, split: str) -> list[Sample]:
        images = images_by_stem(folder / "leftImg8bit" / split, recursive=True)
        # The download's test masks are placeholders that hold void alone.
        masks = {} if split == "test" else images_by_stem(folder / "gtFine" / split, recursive=True)
        frames = {stem.removesuffix("_leftImg8bit"): image for stem, image in images.items()}
        return [
            Sample(frame, image, masks.get(f"{frame}_gtFine_labelIds"))
            for frame, image in frames.items()
        ]
