"""Drawing negatives at random."""

from collections.abc import Sequence

import numpy as np

from ...core.errors import require
from .negatives import Negatives, Scene
from .sources import Photo


class Supply:
    """Draws a source at random, and then one of its photos in a split."""

    def __init__(self, sources: Sequence[Negatives], split: str | None) -> None:
        parts = ((negatives, negatives.photos(split)) for negatives in sources)
        self._parts = [(negatives, photos) for negatives, photos in parts if photos]
        self._split = split

    def check(self) -> None:
        require(
            any(negatives.has_unknown(photos) for negatives, photos in self._parts),
            f"The negatives have no unknown thing for the {self._split or 'test'} split. Add "
            "photos, since val and test each get only a tenth, or check inliers and only.",
        )

    def identity(self) -> list[str]:
        return [negatives.identify(photos) for negatives, photos in self._parts]

    def scene(self, rng: np.random.Generator) -> Scene:
        return _draw(self._parts, rng)

    def outlined_scene(self, rng: np.random.Generator) -> Scene | None:
        parts = [part for part in self._parts if part[0].source.has_outlines]
        return _draw(parts, rng) if parts else None

    def scene_with_unknown(self, rng: np.random.Generator) -> Scene:
        while not (scene := self.scene(rng)).unknown:
            pass
        return scene


def _draw(parts: Sequence[tuple[Negatives, list[Photo]]], rng: np.random.Generator) -> Scene:
    negatives, photos = parts[int(rng.integers(len(parts)))]
    return negatives.read(photos[rng.integers(len(photos))])
