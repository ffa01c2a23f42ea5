"""Training batches for the outlier head."""

import math
from collections import Counter
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import ConcatDataset

from ...core.errors import require
from ...core.labels import INLIER
from ..batching import Samples, TrainingBatches
from ..streams import StreamsDataModule
from .blending import Blending
from .negatives import Negatives
from .pasting import Pasting
from .patches import Frame, frame_of
from .sources import Source
from .supply import Supply


class OutlierDataModule(StreamsDataModule):
    """Pools its streams into one, `pasted`, and pastes negatives into each crop.

    An image without a mask counts as an inlier throughout.

    Args:
        negatives: Where outliers come from, by any names. Each is drawn from equally often.
        pasting: How they get into a crop. By default, `Blending`.
        labelled_share: Repeat the labelled images until they are at least this share of the pool.
    """

    def __init__(
        self,
        negatives: dict[str, Source],
        pasting: Pasting | None = None,
        labelled_share: float = 0.0,
        **settings: Any,
    ) -> None:
        super().__init__(**settings)
        require(0 <= labelled_share < 1, f"labelled_share is {labelled_share}, not 0 to below 1.")
        self.pasting, self.labelled_share = pasting or Blending(), labelled_share
        require(self.pasting.makes_outliers, "This pasting makes no outlier to learn from.")
        self._ground = self.pasting.ground_among(self.labels.names)
        self.negatives = {
            name: Negatives(source, self.labels.names, self.data_root, self.cache_dir)
            for name, source in negatives.items()
        }

    def training_identity(self) -> dict[str, Any]:
        return super().training_identity() | {
            "negatives": self._supply.identity(),
            "pasting": self.pasting.identity(),
            "repeats": self._repeats(),
        }

    def check_files(self, splits: list[str]) -> None:
        super().check_files(splits)
        self._supply.check()

    def training_batches(self, rank: int, ranks: int) -> TrainingBatches:
        streams: list[Any] = []
        for name, samples in sorted(self._decoded.items()):
            streams += [samples] * (self._repeats() if self.streams[name].labels else 1)
        return TrainingBatches(
            {"pasted": ConcatDataset(streams)},
            self._pasted_crop,
            self.batch_size,
            self.seed,
            rank,
            ranks,
        )

    def _repeats(self) -> int:
        counts = Counter[bool]()
        for name, samples in self._decoded.items():
            counts[self.streams[name].labels] += len(samples)
        wanted = counts[False] * self.labelled_share / (1 - self.labelled_share)
        return max(math.ceil(wanted / max(counts[True], 1)), 1)

    @cached_property
    def _supply(self) -> Supply:
        return Supply([self.negatives[name] for name in sorted(self.negatives)], "train")

    def _pasted_crop(
        self, samples: Samples, index: int, rng: np.random.Generator
    ) -> tuple[Tensor, Tensor]:
        def inlier(position: int) -> Frame:
            image, mask = samples[position]
            if not mask.numel():
                mask = torch.full(image.shape[1:], INLIER, dtype=torch.uint8)
            return frame_of(*self.augmentation(image, mask, self.crop_size(), rng), self._ground)

        image, labels, _ = self.pasting(
            inlier(index), self._supply, lambda: inlier(int(rng.integers(len(samples)))), rng
        )
        return torch.from_numpy(image).permute(2, 0, 1), torch.from_numpy(labels)
