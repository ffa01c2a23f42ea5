"""Training samples, decoded once and then memory-mapped."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ..core.files import atomic_path
from ..core.labels import IGNORE
from ..core.progress import in_threads
from ..core.resizing import resize_mask
from .dataset import Dataset
from .formats import Sample


class DecodedSamples:
    """Samples at the working resolution, as one array each, named by the digest of its content.

    An array is `(H, W, 3)` bytes, with a mask as a fourth channel.
    """

    def __init__(self, dataset: Dataset, samples: Sequence[Sample]) -> None:
        self.dataset, self.samples = dataset, samples
        self.digests = dataset.identify(samples)
        self._folder = dataset.cache_dir / "decoded"

    def __len__(self) -> int:
        return len(self.samples)

    def __getitem__(self, index: int) -> tuple[Tensor, Tensor]:
        """`(3, H, W)` bytes and the label. Only the pixels that are used get read."""
        array = torch.from_numpy(self.array(index)).permute(2, 0, 1)
        if len(array) == 4:
            return array[:3], array[3]
        return array, self.dataset.image_label(self.samples[index])

    def array(self, index: int) -> NDArray[np.uint8]:
        self._decode(index)
        return np.asarray(np.load(self._path(index), mmap_mode="c"))

    def fill_cache(self) -> None:
        """Decode whatever is new, which also finds faulty files before training does."""
        in_threads(self._decode, range(len(self)))

    def _path(self, index: int) -> Path:
        digest = self.digests[index]
        return self._folder / digest[:2] / f"{digest}.npy"

    def _decode(self, index: int) -> None:
        if self._path(index).exists():
            return
        image, label = self.dataset.read(self.samples[index])
        channels = [*image.mul(255).round().to(torch.uint8)]
        if label.ndim == 2:
            channels.append(resize_mask(label, image.shape[1:]))
        with atomic_path(self._path(index)) as scratch:
            np.save(scratch, torch.stack(channels, dim=-1).numpy())


class BlankSamples(DecodedSamples):
    """Samples for a teacher to label. A blank label is 0, or void where nothing counts."""

    def __getitem__(self, index: int) -> tuple[Tensor, Tensor]:
        image, _ = super().__getitem__(index)
        if self.dataset.labels.task == "classification":
            return image, torch.tensor(0)
        if (ignored := self.dataset.geometry.ignored_in_crop()) is None:
            return image, image.new_zeros(image.shape[1:])
        return image, IGNORE * resize_mask(ignored.byte(), image.shape[1:])
