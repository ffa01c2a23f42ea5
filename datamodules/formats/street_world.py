"""The built-in world as a dataset, rendered into the cache on first use."""

from pathlib import Path

import numpy as np

from ...core.digests import digest_of
from ...core.errors import require
from ..world import CLASSES, VERSION, LookName, render_street
from .base import MaskFormat, Sample
from .files import write_png


class StreetWorld(MaskFormat):
    """Rendered streets. No scene is in two splits or in two looks.

    Args:
        look: How the scenes are drawn.
        train: Number of training images.
        val: Number of validation images.
        test: Number of test images.
        size: Height and width in pixels.
        seed: Chooses the scenes.
    """

    palette = CLASSES
    ids = dict(enumerate(CLASSES))
    not_about_masks = ("look", "size", "seed", "counts")

    def __init__(
        self,
        look: LookName,
        train: int = 200,
        val: int = 40,
        test: int = 40,
        size: tuple[int, int] = (96, 128),
        seed: int = 0,
    ) -> None:
        super().__init__(root=f"world/{look}-{size[1]}x{size[0]}-seed{seed}-v{VERSION}")
        require(min(train, val, test) >= 0, "The world's train, val and test must be 0 or more.")
        require(8 <= min(size) <= max(size) <= 4096, "The world's size must be from 8 to 4096.")
        self.look, self.size, self.seed = look, size, seed
        self.counts = {"train": train, "val": val, "test": test}

    def locate(self, data_root: Path, cache_dir: Path) -> Path:
        return cache_dir / self.root

    def samples(self, folder: Path, split: str) -> list[Sample]:
        return [self._sample(folder, f"{split}_{i:05}") for i in range(self.counts.get(split, 0))]

    def _sample(self, folder: Path, name: str) -> Sample:
        paths = folder / "images" / f"{name}.png", folder / "masks" / f"{name}.png"
        if not all(path.exists() for path in paths):
            rng = np.random.default_rng(int(digest_of([self.seed, self.look, name]), 16))
            for path, pixels in zip(paths, render_street(self.look, self.size, rng), strict=True):
                write_png(path, pixels)
        return Sample(name, *paths)
