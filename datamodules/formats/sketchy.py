"""Sketchy (Sangkloy et al.): photos, each with several sketches of it."""

from pathlib import Path, PurePosixPath
from typing import Any, Literal

from ...core.digests import digest_of
from ...core.errors import require
from ...core.text import read_lines
from .base import Format, Sample
from .listing import images_by_stem, subfolders

Flaw = Literal["error", "ambiguous", "pose", "context"]


class Sketchy(Format):
    """`256x256/<photo or sketch>/<variant>/<category>/`, beside `info/` with its lists.

    Photos are split, and each sketch goes with its photo, so no drawing of a test photo is
    trained on.

    Args:
        kind: Which of the two domains to read.
        variant: The rendering. Each holds every image, so only one is read.
        invalid: Leave out the sketches on these lists. By default, the unrecognisable ones.
        test: Test photos per category: those in `testset.txt`, and others up to this number.
        val: Validation photos per category.
    """

    task = "classification"

    def __init__(
        self,
        kind: Literal["photo", "sketch"],
        variant: str = "tx_000000000000",
        invalid: list[Flaw] | None = None,
        test: int = 20,
        val: int = 7,
        **settings: Any,
    ) -> None:
        super().__init__(**settings)
        require(min(test, val) >= 0, "Sketchy's test and val must be 0 or more.")
        self.kind, self.variant, self.test, self.val = kind, variant, test, val
        self.invalid = ["error", "ambiguous"] if invalid is None else invalid

    def class_names(self, folder: Path) -> list[str]:
        return [category.name for category in subfolders(self._images(folder, self.kind))]

    def samples(self, folder: Path, split: str) -> list[Sample]:
        withheld = _listed(folder / "info/testset.txt")
        lists = self.invalid if self.kind == "sketch" else []
        invalid = set().union(*(_listed(folder / f"info/invalid-{flaw}.txt") for flaw in lists))
        samples = []
        for category in self.class_names(folder):
            photos = self._split(self._images(folder, "photo") / category, withheld)[split]
            images = images_by_stem(self._images(folder, self.kind) / category)
            samples += [
                Sample(f"{category}/{stem}", image, category)
                for stem, image in images.items()
                if stem.partition("-")[0] in photos and stem not in invalid
            ]
        return samples

    def _images(self, folder: Path, kind: str) -> Path:
        images = folder / "256x256" / kind / self.variant
        require(images.is_dir(), f"There is no folder {images}. {self.expectation}")
        return images

    def _split(self, category: Path, withheld: set[str]) -> dict[str, set[str]]:
        photos = sorted(images_by_stem(category), key=lambda p: (p not in withheld, digest_of(p)))
        test = max(self.test, len(withheld.intersection(photos)))
        val = test + self.val
        return {"test": {*photos[:test]}, "val": {*photos[test:val]}, "train": {*photos[val:]}}


def _listed(path: Path) -> set[str]:
    """The ids on a list, whose entries may have a folder and a suffix."""
    return {PurePosixPath(line).stem for line in read_lines(path)}
