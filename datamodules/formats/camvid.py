"""CamVid (Brostow et al.), in the 11 classes and the layout of SegNet."""

from pathlib import Path

from .base import MaskFormat, Sample
from .listing import images_by_stem


class CamVid(MaskFormat):
    """Images in `train/`, `val/` and `test/`; masks of the same stem in `trainannot/` and so on."""

    palette = {
        "sky": "#808080",
        "building": "#800000",
        "pole": "#c0c080",
        "road": "#804080",
        "pavement": "#3c28de",
        "tree": "#808000",
        "sign": "#c08080",
        "fence": "#404080",
        "car": "#400080",
        "pedestrian": "#404000",
        "bicyclist": "#0080c0",
    }
    ids = dict(enumerate([*palette, None]))
    mask_patterns = ("*annot/*",)

    def samples(self, folder: Path, split: str) -> list[Sample]:
        masks = images_by_stem(folder / f"{split}annot")
        images = images_by_stem(folder / split)
        return [Sample(name, image, masks.get(name)) for name, image in images.items()]
