"""The batches of a run, as sequences that any rank can index."""

import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ..core.batches import Examples, PoolBatch, ScoringBatch, TrainingBatch
from ..core.labels import IGNORE
from .dataset import Dataset
from .formats import Sample


class Samples(Protocol):
    """`(3, H, W)` bytes, each with its label."""

    def __len__(self) -> int: ...

    def __getitem__(self, index: int) -> tuple[Tensor, Tensor]: ...


class TrainingBatches(torch.utils.data.Dataset[TrainingBatch]):
    """One rank's part of each training batch.

    A stream is an endless chain of shuffled passes over its samples. What stands at a position,
    augmentation included, follows from the seed and the position alone. So batches are full even
    with a single image, and they do not depend on ranks, workers or interruptions.
    """

    def __init__(
        self,
        streams: Mapping[str, Samples],
        crop: Callable[[Samples, int, np.random.Generator], tuple[Tensor, Tensor]],
        batch_size: int,
        seed: int,
        rank: int = 0,
        ranks: int = 1,
    ) -> None:
        self.streams, self.crop = streams, crop
        self.batch_size, self.seed = batch_size, seed
        self.slots = range(rank * batch_size // ranks, (rank + 1) * batch_size // ranks)

    def __getitem__(self, index: int) -> TrainingBatch:
        return {name: self._examples(name, index) for name in self.streams}

    def _examples(self, name: str, index: int) -> Examples:
        samples, seed = self.streams[name], (self.seed, zlib.crc32(name.encode()))
        crops = []
        for slot in self.slots:
            epoch, offset = divmod(index * self.batch_size + slot, len(samples))
            chosen = int(_shuffled(len(samples), *seed, epoch)[offset])
            rng = np.random.default_rng([*seed, epoch, 1 + offset])
            crops.append(self.crop(samples, chosen, rng))
        return Examples(*(torch.stack(parts) for parts in zip(*crops, strict=True)))


class RemainingBatches(torch.utils.data.Sampler[int]):
    """The indices from `done` on. Its length stays the whole run's, as Lightning expects."""

    def __init__(self, done: int, total: int) -> None:
        self.done, self.total = done, total

    def __iter__(self) -> Iterator[int]:
        return iter(range(self.done, self.total))

    def __len__(self) -> int:
        return self.total


class ScoringBatches(torch.utils.data.Dataset[ScoringBatch]):
    """One rank's part of a split, an image at a time, since sizes may differ.

    All ranks take equally many steps. One that runs out repeats an image with its label ignored.
    """

    def __init__(self, dataset: Dataset, split: str, rank: int = 0, ranks: int = 1) -> None:
        self.dataset, self.split, self.rank, self.ranks = dataset, split, rank, ranks
        self.samples: Sequence[Sample] = dataset.labelled(split)
        self.name = f"{dataset.name}/{split}"

    def __len__(self) -> int:
        return -(-len(self.samples) // self.ranks)

    def __getitem__(self, index: int) -> ScoringBatch:
        lap, position = divmod(index * self.ranks + self.rank, len(self.samples))
        image, label = self.dataset.read(self.samples[position])
        if lap:
            label = torch.full_like(label, self.dataset.labels.ignore)
        place = position, len(self.samples)
        return ScoringBatch(image[None], label[None], self.name, self.dataset.has_classes, *place)


class PoolBatches(torch.utils.data.Dataset[PoolBatch]):
    """One rank's part of the images to rate. A rank that runs out repeats one."""

    def __init__(self, samples: Samples, rank: int, ranks: int) -> None:
        self.samples, self.rank, self.ranks = samples, rank, ranks

    def __len__(self) -> int:
        return -(-len(self.samples) // self.ranks)

    def __getitem__(self, index: int) -> PoolBatch:
        position = (index * self.ranks + self.rank) % len(self.samples)
        image, blank = self.samples[position]
        return PoolBatch(image[None] / 255, blank != IGNORE, position)


@lru_cache(maxsize=8)
def _shuffled(count: int, *seed: int) -> NDArray[np.int64]:
    return np.random.default_rng(seed).permutation(count)
