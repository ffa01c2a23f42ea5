"""Training batches for the outlier head."""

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
    """

    def __init__(
        self, negatives: dict[str, Source], pasting: Pasting | None = None, **settings: Any
    ) -> None:
        super().__init__(**settings)
        self.pasting = pasting or Blending()
        require(self.pasting.makes_outliers, "This pasting makes no outlier to learn from.")
        self._ground = self.pasting.ground_among(self.labels.names)
        self.negatives = {
            name: Negatives(source, self.labels.names, self.data_root, self.cache_dir)
            for name, source in negatives.items()
        }

    def training_identity(self) -> dict[str, Any]:
        outliers = {"negatives": self._supply.identity(), "pasting": self.pasting.identity()}
        return super().training_identity() | outliers

    def check_files(self, splits: list[str]) -> None:
        super().check_files(splits)
        self._supply.check()

    def training_batches(self, rank: int, ranks: int) -> TrainingBatches:
        streams: list[Any] = [self._decoded[name] for name in sorted(self._decoded)]
        return TrainingBatches(
            {"pasted": ConcatDataset(streams)},
            self._pasted_crop,
            self.batch_size,
            self.seed,
            rank,
            ranks,
        )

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
