"""What every segmenter and classifier has in common."""

from abc import ABC, abstractmethod
from typing import Self

import torch
from torch import Tensor

from ..core.errors import require
from ..core.geometry import pad_to_multiple, resize_images
from ..core.labels import Task
from .base import Rebuildable

Channels = tuple[float, float, float]
IMAGENET_MEAN: Channels = (0.485, 0.456, 0.406)
IMAGENET_STD: Channels = (0.229, 0.224, 0.225)


class Network(Rebuildable, ABC):
    """Maps `(N, 3, H, W)` RGB images in [0, 1], of any size, to logits.

    The logits are `(N, classes, H, W)` for segmentation and `(N, classes)` for classification.
    """

    mean: Tensor
    std: Tensor
    stride = 1
    """`logits` is given images whose sides are multiples of this."""
    min_batch = 1
    """The smallest batch on which it can train."""

    def __init__(self, task: Task, classes: int, mean: Channels, std: Channels) -> None:
        super().__init__()
        require(min(std) > 0, f"Every value of std must be above 0, but std is {list(std)}.")
        self.task, self.classes, self.frozen = task, classes, False
        self.register_buffer("mean", torch.tensor(mean).view(3, 1, 1), persistent=False)
        self.register_buffer("std", torch.tensor(std).view(3, 1, 1), persistent=False)

    @abstractmethod
    def logits(self, normalised: Tensor) -> Tensor:
        """The network proper. A segmenter may answer at a lower resolution."""

    def forward(self, images: Tensor) -> Tensor:
        padded = pad_to_multiple((images - self.mean) / self.std, self.stride)
        logits = self.logits(padded)
        if self.task == "classification":
            return logits
        height, width = images.shape[-2:]
        return resize_images(logits, padded.shape[-2:])[..., :height, :width]

    def freeze(self) -> Self:
        """Fix weights and batch-norm statistics for good. Gradients still reach the input."""
        self.frozen = True
        return self.requires_grad_(False).eval()

    def train(self, mode: bool = True) -> Self:
        return super().train(mode and not self.frozen)
