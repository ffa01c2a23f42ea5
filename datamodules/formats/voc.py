"""Pascal VOC's class segmentation (Everingham et al.)."""

from pathlib import Path

from ...core.labels import IGNORE
from .base import MaskFormat, Sample
from .listing import images_by_stem, listed

VOC_CLASSES = (
    "aeroplane", "bicycle", "bird", "boat", "bottle", "bus", "car", "cat", "chair", "cow",
    "diningtable", "dog", "horse", "motorbike", "person", "pottedplant", "sheep", "sofa", "train",
    "tvmonitor",
)  # fmt: skip


class VOC(MaskFormat):
    """`JPEGImages/`, `SegmentationClass/`, and each split's list in `ImageSets/Segmentation/`."""

    ids = {**dict(enumerate(["background", *VOC_CLASSES])), IGNORE: None}
    wrapper, mask_patterns = "VOCdevkit/VOC2012", ("SegmentationClass/*",)

    def samples(self, folder: Path, split: str) -> list[Sample]:
        images = images_by_stem(folder / "JPEGImages")
        masks, lists = (
            images_by_stem(folder / "SegmentationClass"),
            folder / "ImageSets/Segmentation",
        )
        if (listing := lists / f"{split}.txt").exists():
            names = listed(listing, images)
        else:
            names = list(images) if split == "train" and not lists.exists() else []
        return [Sample(name, images[name], masks.get(name)) for name in names]
