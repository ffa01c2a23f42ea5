"""Images with masks that hold the index of each pixel's class."""

from pathlib import Path
from typing import Any

from ...core.labels import IGNORE
from .base import MaskFormat, Sample
from .files import images_by_stem


class IdMasks(MaskFormat):
    """`images/` and `masks/` in each split's folder, matched by stem. 255 is void.

    Args:
        classes: The names of the ids 0, 1, 2 and so on. `null` makes one void.
    """

    def __init__(self, classes: list[str | None], **settings: Any) -> None:
        super().__init__(**settings)
        self.ids = {IGNORE: None} | dict(enumerate(classes))

    def samples(self, folder: Path, split: str) -> list[Sample]:
        images = images_by_stem(folder / split / "images", recursive=True)
        masks = images_by_stem(folder / split / "masks", recursive=True)
        return [Sample(name, image, masks.get(name)) for name, image in images.items()]


class StoredMasks(IdMasks):
    """The same, as a stage writes it into the store. In a plan, it may be yet to come."""

    def locate(self, data_root: Path, cache_dir: Path) -> Path:
        return Path(self.root)
