"""The settings of a texture dataset."""

from collections.abc import Callable
from dataclasses import asdict, dataclass

from ....core.errors import abridge, require, warn

VERSION = 1
"""Raise it whenever the same settings give other pictures."""


@dataclass(frozen=True)
class Texture:
    """How a texture dataset is made.

    Args:
        cells: Voronoi cells per image.
        min_area: Segments of fewer pixels, at the working resolution, are dropped.
        max_copies: How often a segment of the rarest classes is cut out. Any is cut out twice.
        per_image: Finished images for each labelled image of the split.
        seed: Decides everything random.
    """

    cells: int = 24
    min_area: int = 36
    max_copies: int = 16
    per_image: int = 1
    seed: int = 0

    def __post_init__(self) -> None:
        require(1 <= self.cells <= 4096, f"cells must be from 1 to 4096, but is {self.cells}.")
        require(self.min_area >= 1, f"min_area must be at least 1, but is {self.min_area}.")
        require(self.max_copies >= 2, f"max_copies must be at least 2, but is {self.max_copies}.")
        require(self.per_image >= 1, f"per_image must be at least 1, but is {self.per_image}.")

    def identity(self) -> dict[str, int]:
        return {"version": VERSION, **asdict(self)}

    def warn_of(self, left_out: list[str], split: str, say: Callable[[str], None] = warn) -> None:
        if left_out:
            say(
                f"{abridge(left_out, 30)}: no segment of {self.min_area} pixels or more, so left "
                f"out of the {split + ' ' if split else ''}textures."
            )

    def copies_for(self, share: float) -> int:
        """For a class that has this share of the commonest class's pixels."""
        return min(max(2, round(share**-0.5)), self.max_copies)
