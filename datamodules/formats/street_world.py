"""The built-in world as datasets, rendered into the cache on first use."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...core.digests import digest_of
from ...core.errors import require
from ...core.labels import OUTLIER
from ..world import CLASSES, VERSION, Families, LookName, render_street
from .base import AnomalyFormat, MaskFormat, Sample
from .files import write_png


@dataclass(frozen=True)
class Renderings:
    """A folder of streets. Each follows from the seed, the look and its name."""

    look: LookName
    size: tuple[int, int]
    seed: int
    unknowns: Families | None = None

    def __post_init__(self) -> None:
        require(
            8 <= min(self.size) <= max(self.size) <= 4096, "The world's size must be 8 to 4096."
        )

    @property
    def root(self) -> str:
        return f"world/{self.look}-{self.size[1]}x{self.size[0]}-seed{self.seed}-v{VERSION}"

    def files(self, folder: Path, name: str) -> tuple[Path, Path]:
        """The image and the mask."""
        paths = folder / "images" / f"{name}.png", folder / "masks" / f"{name}.png"
        if not all(path.exists() for path in paths):
            rng = np.random.default_rng(int(digest_of([self.seed, self.look, name]), 16))
            pictures = render_street(self.look, self.size, rng, self.unknowns)
            for path, pixels in zip(paths, pictures, strict=True):
                write_png(path, pixels)
        return paths


class _Rendered(MaskFormat):
    not_about_masks = ("renderings", "counts")

    def __init__(self, renderings: Renderings, counts: dict[str, int]) -> None:
        super().__init__(renderings.root)
        require(min(counts.values()) >= 0, "The world's train, val and test must be 0 or more.")
        self.renderings, self.counts = renderings, counts

    def locate(self, data_root: Path, cache_dir: Path) -> Path:
        return cache_dir / self.root

    def samples(self, folder: Path, split: str) -> list[Sample]:
        kind = "unknowns" if self.renderings.unknowns else split
        names = (f"{kind}_{index:05}" for index in range(self.counts.get(split, 0)))
        return [Sample(name, *self.renderings.files(folder, name)) for name in names]


class StreetWorld(_Rendered):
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

    def __init__(
        self,
        look: LookName,
        train: int = 200,
        val: int = 40,
        test: int = 40,
        size: tuple[int, int] = (96, 128),
        seed: int = 0,
    ) -> None:
        super().__init__(Renderings(look, size, seed), {"train": train, "val": val, "test": test})


class WorldUnknowns(_Rendered, AnomalyFormat):
    """Rendered streets with unknown objects on the road, of families that are never trained on.

    Args:
        look: How the scenes are drawn.
        test: Number of images.
        size: Height and width in pixels.
        seed: Chooses the scenes.
    """

    ids = {**dict.fromkeys(range(len(CLASSES)), "inlier"), OUTLIER: "outlier"}

    def __init__(
        self,
        look: LookName = "camera",
        test: int = 40,
        size: tuple[int, int] = (96, 128),
        seed: int = 0,
    ) -> None:
        super().__init__(Renderings(look, size, seed, unknowns="test"), {"test": test})
