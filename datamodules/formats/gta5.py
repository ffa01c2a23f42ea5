"""GTA5 (Richter et al.), in the 19 classes of Cityscapes."""

from pathlib import Path

from ...core.errors import UserError
from .base import MaskFormat, Sample
from .cityscapes import Cityscapes
from .listing import images_by_stem


class GTA5(MaskFormat):
    """`images/` and `labels/`, split by `split.mat`. Without that, all are for training."""

    palette, optional_classes = Cityscapes.palette, Cityscapes.optional_classes
    ids = {**Cityscapes.ids, 34: None}
    mask_patterns = ("labels/*",)
    size_tolerance = 0.05  # some of its pairs differ by a few rows or columns

    def samples(self, folder: Path, split: str) -> list[Sample]:
        images, masks = images_by_stem(folder / "images"), images_by_stem(folder / "labels")
        held_out = _held_out(folder / "split.mat")
        own = (name for name in images if held_out.get(name, "train") == split)
        return [Sample(name, images[name], masks.get(name)) for name in own]


def _held_out(path: Path) -> dict[str, str]:
    if not path.exists():
        return {}
    from scipy.io import loadmat

    try:
        lists = loadmat(path)
        return {f"{int(n):05}": s for s in ("val", "test") for n in lists[f"{s}Ids"].ravel()}
    except Exception as error:  # a damaged file can fail anywhere in the reader
        raise UserError(f"Cannot read valIds and testIds from {path}. Replace it.") from error
