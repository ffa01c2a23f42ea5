"""Evaluation sets that are made from an inlier dataset and negatives."""

from pathlib import Path
from typing import Literal

import numpy as np
import torch

from ...core.digests import digest_of
from ...core.errors import require
from ...core.labels import IGNORE, INLIER, OUTLIER, LabelSpace
from ...core.resizing import resize_mask
from ...core.threads import in_threads
from ..dataset import Dataset
from ..formats import AnomalyFormat, MaskFormat, Sample
from ..formats.files import write_png
from .negatives import Negatives
from .pasting import Pasting
from .patches import Frame, frame_of
from .sources import Source
from .supply import Supply

_DEFAULT_FRAMES = 200


class Pasted(AnomalyFormat):
    """The frames of `base` with negatives pasted in, drawn into the cache on first use.

    Args:
        base: Any segmentation dataset. Its void stays void, and all else is an inlier.
        pasting: How outliers get in. Without one, the frames stay as they are.
        negatives: Where outliers come from, by any names.
        held_out: Take only the tenth of the negatives that training holds out for each split.
            Turn it off for negatives that are not trained on.
        splits: Those of `base` to make.
        frames: The number in each split, spread evenly over those of `base`, or going through
            them several times. By default all, up to 200.
        classes: The inlier classes. By default, those of `base`.
        seed: Decides what is pasted where.
    """

    ids = {INLIER: "inlier", OUTLIER: "outlier", IGNORE: None}

    def __init__(
        self,
        base: MaskFormat,
        pasting: Pasting | None = None,
        negatives: dict[str, Source] | None = None,
        held_out: bool = True,
        splits: tuple[Literal["val", "test"], ...] = ("val", "test"),
        frames: int | None = None,
        classes: list[str] | None = None,
        seed: int = 0,
    ) -> None:
        super().__init__("pasted")  # its frames are at the working resolution already
        self.has_outliers = pasting is not None and pasting.makes_outliers
        require(bool(negatives) or not self.has_outliers, "This pasting needs negatives. Add some.")
        require(frames is None or frames >= 1, f"frames must be 1 or more, but is {frames}.")
        self.base, self.pasting, self.negatives = base, pasting, negatives or {}
        self.held_out, self.splits, self.frames = held_out, splits, frames
        self.classes, self.seed = classes, seed

    def locate(self, data_root: Path, cache_dir: Path) -> Path:
        names = self.classes or self.base.renamed_classes(self.base.locate(data_root, cache_dir))
        self._inliers = Dataset("base", self.base, LabelSpace(names), data_root, cache_dir)
        self._negatives = [
            Negatives(source, names, data_root, cache_dir)
            for _, source in sorted(self.negatives.items())
        ]
        return cache_dir / self.root

    def mask_encoding(self) -> list[str]:
        return [type(self).__qualname__]

    def samples(self, folder: Path, split: str) -> list[Sample]:
        bases = self._inliers.samples(split)
        if split not in self.splits or not bases:
            return []
        count = self.frames or min(len(bases), _DEFAULT_FRAMES)
        bases = [bases[index * len(bases) // count] for index in range(count)]
        supply = Supply(self._negatives, split if self.held_out else None)
        pasting = self.pasting and self.pasting.identity()
        folder /= digest_of([self._inliers.identify(bases), supply.identity(), pasting, self.seed])
        samples = [
            Sample(f"{i:05}", folder / f"{i:05}.png", folder / f"{i:05}-mask.png")
            for i in range(count)
        ]

        def draw(index: int) -> None:
            rng = np.random.default_rng([self.seed, index])
            frame = self._frame(bases[index])
            if self.pasting:
                others = [base for base in bases if base != bases[index]] or bases
                donor = lambda: self._frame(others[rng.integers(len(others))])  # noqa: E731
                frame = self.pasting(frame, supply, donor, rng)
            write_png(folder / f"{index:05}-mask.png", frame.labels)
            write_png(samples[index].image, (255 * frame.image).round().astype(np.uint8))

        missing = [index for index, sample in enumerate(samples) if not sample.image.exists()]
        if missing and self.has_outliers:
            supply.check()
        in_threads(draw, missing)
        return samples

    def _frame(self, sample: Sample) -> Frame:
        image, mask = self._inliers.read(sample)
        if not mask.numel():
            mask = torch.full((1, 1), INLIER, dtype=torch.uint8)
        ground = self.pasting.ground_among(self._inliers.labels.names) if self.pasting else ()
        frame = frame_of(image, resize_mask(mask, image.shape[1:]), ground)
        return frame._replace(labels=frame.labels.clip(min=INLIER))
