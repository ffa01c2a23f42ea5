"""Negatives from the built-in world."""

from collections.abc import Iterable
from pathlib import Path

from ...core.labels import OUTLIER
from ..formats.files import read_ids
from ..formats.street_world import Renderings
from ..world import LookName
from .sources import Photo, Source, Thing, separate


class WorldObjects(Source):
    """Rendered streets with unknown objects of the training families, and their outlines.

    Args:
        look: How they are drawn.
        count: The number of images.
        size: Height and width in pixels.
    """

    has_outlines = True

    def __init__(
        self, look: LookName = "camera", count: int = 100, size: tuple[int, int] = (96, 128)
    ) -> None:
        self._renderings = Renderings(look, size, seed=0, unknowns="train")
        super().__init__(self._renderings.root, limit=count)
        self.count = count

    def locate(self, data_root: Path, cache_dir: Path) -> Path:
        return cache_dir / self.root

    def photos(self, folder: Path) -> list[Photo]:
        names = (f"objects_{index:05}" for index in range(self.count))
        return [Photo(name, *self._renderings.files(folder, name)) for name in names]

    def class_names(self, photo: Photo) -> Iterable[str]:
        return ["unknown"]

    def things(self, photo: Photo, height: int, width: int) -> list[Thing]:
        assert photo.notes is not None
        return separate("unknown", read_ids(photo.notes).numpy() == OUTLIER)
