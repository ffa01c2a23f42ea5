"""What DataModules hand to LightningModules."""

from collections.abc import Collection, Iterator
from typing import NamedTuple, Protocol

from torch import Tensor


class Examples(NamedTuple):
    """Augmented crops from one stream of training images."""

    images: Tensor
    """`(N, 3, H, W)`, RGB in [0, 1]."""
    labels: Tensor
    """`(N, H, W)` or `(N,)`. A stream without labels gives `(N, 0)`."""


TrainingBatch = dict[str, Examples]
"""The examples of each stream, by the stream's name."""


class ScoringBatch(NamedTuple):
    """Whole images at the working resolution, with labels at their own."""

    images: Tensor
    labels: Tensor
    split: str
    """Such as `target/val`."""
    has_classes: bool = True
    """Otherwise its labels tell only inliers from outliers."""
    position: int = 0
    """Its place in the split."""
    split_size: int = 1


class PoolBatch(NamedTuple):
    """One whole training image at the working resolution, without its label."""

    images: Tensor
    is_counted: Tensor
    """`(H, W)`, false under the ignore mask. For classification it is one value."""
    position: int
    """Its place in the training split."""


class TrainingData(Protocol):
    """What a LightningModule may ask of its DataModule."""

    batch_size: int

    @property
    def streams(self) -> Collection[str]: ...

    def crop_size(self) -> tuple[int, int]: ...

    def images(self, stream: str) -> Iterator[Tensor]:
        """The stream's `(3, H, W)` images in [0, 1], with large ones thinned out."""

    def class_counts(self, stream: str) -> Tensor:
        """How often each class occurs in the labels that the stream trains on."""
