"""Training samples, decoded once and then memory-mapped, as far as the cache holds them."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ..core.resizing import resize_mask
from ..core.threads import in_threads
from .array_cache import shared_cache
from .dataset import Dataset
from .formats import Sample
from .formats.files import image_size


class DecodedSamples:
    """Samples at the working resolution, as one array each, named by the digest of its content.

    An array is `(H, W, 3)` bytes, with a mask as a fourth channel.
    """

    def __init__(self, dataset: Dataset, samples: Sequence[Sample]) -> None:
        self.dataset, self.samples = dataset, samples
        self.digests = dataset.identify(samples)
        self._cache = shared_cache((dataset.cache_dir / "decoded").absolute())

    def __len__(self) -> int:
        return len(self.samples)

    def __getitem__(self, index: int) -> tuple[Tensor, Tensor]:
        """`(3, H, W)` bytes and the label. Only the pixels that are used get read."""
        array = torch.from_numpy(self.array(index)).permute(2, 0, 1)
        if len(array) == 4:
            return array[:3], array[3]
        return array, self.dataset.image_label(self.samples[index])

    def array(self, index: int) -> NDArray[np.uint8]:
        found = self._cache.find(self.digests[index])
        return self._decode(index) if found is None else found

    def fill_cache(self) -> None:
        """Decode whatever is new, which also finds faulty files before training does."""

        def decode(index: int) -> None:
            self._decode(index)  # not returned, or all arrays would be in memory at once

        in_threads(
            decode, [i for i, name in enumerate(self.digests) if not self._cache.renew(name)]
        )

    def _decode(self, index: int) -> NDArray[np.uint8]:
        image, label = self.dataset.read(self.samples[index])
        channels = [*image.mul(255).round().to(torch.uint8)]
        if label.ndim == 2:
            channels.append(resize_mask(label, image.shape[1:]))
        array = torch.stack(channels, dim=-1).numpy()
        self._cache.offer(self.digests[index], array)
        return array


class BlankSamples(DecodedSamples):
    """Samples for a model to label. A blank label is 0, or void where nothing counts."""

    def __init__(self, dataset: Dataset, samples: Sequence[Sample]) -> None:
        super().__init__(dataset, samples)
        self._frame_size, self._blank = cache(image_size), cache(self._make_blank)

    def __getitem__(self, index: int) -> tuple[Tensor, Tensor]:
        image, _ = super().__getitem__(index)
        if self.dataset.labels.task == "classification":
            return image, torch.tensor(0)
        if not self.dataset.geometry.ignore:
            return image, image.new_zeros(image.shape[1:])
        return image, self._blank(self._frame_size(self.samples[index].image), image.shape[1:])

    def _make_blank(self, frame: tuple[int, int], size: tuple[int, ...]) -> Tensor:
        whole = torch.zeros(frame, dtype=torch.uint8)
        return resize_mask(self.dataset.geometry.apply_to_mask(whole), size)
