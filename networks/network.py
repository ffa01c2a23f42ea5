"""What every segmenter and classifier has in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ..core.errors import UserError, require
from ..core.labels import Task
from ..core.resizing import pad_to_multiple, resize_images
from ..core.views import CHANNELS, View, to_view
from .base import Freezable
from .tiling import slide

Channels = tuple[float, float, float]
IMAGENET_MEAN: Channels = (0.485, 0.456, 0.406)
IMAGENET_STD: Channels = (0.229, 0.224, 0.225)

_SMALLEST_STD = 1 / 255
"""A channel may be constant, as hue is in grey images."""


class Activations(NamedTuple):
    """What a segmenter computes on the way to its answer, each map at its own resolution."""

    encoded: list[Tensor]
    """The encoder's features, the deepest last."""
    decoded: list[Tensor]
    """The features that classes are read from, the finest last."""
    logits: list[Tensor]
    """The classes in each of `decoded`. All but the last are auxiliary."""


class Network(Freezable, ABC):
    """Maps `(N, 3, H, W)` RGB images in [0, 1], of any size, to logits.

    The logits are `(N, classes, H, W)` for segmentation and `(N, classes)` for classification.
    Without `mean` and `std`, both are measured on the training images and kept with the weights.
    """

    mean: Tensor
    std: Tensor
    is_measured: Tensor
    stride = 1
    """`logits` is given images whose sides are multiples of this."""
    min_batch = 1
    """The smallest batch on which it can train."""
    window: tuple[int, int] | None = None
    """Size and stride of the sliding window through which it predicts."""

    def __init__(
        self,
        task: Task,
        classes: int,
        mean: Channels | None,
        std: Channels | None,
        view: View = "rgb",
    ) -> None:
        super().__init__()
        require((mean is None) == (std is None), "Give both mean and std, or set both to null.")
        require(view == "rgb" or mean is None, f"With view: {view}, set mean and std to null.")
        require(not std or min(std) > 0, f"Every value of std must be above 0, but std is {std}.")
        self.task, self.classes, self.view = task, classes, view
        zeros, kept = [0.0] * CHANNELS[view], mean is None
        self.register_buffer("mean", torch.tensor(mean or zeros).view(-1, 1, 1), kept)
        self.register_buffer("std", torch.tensor(std or [1.0] * len(zeros)).view(-1, 1, 1), kept)
        self.register_buffer("is_measured", torch.tensor(not kept), kept)

    @abstractmethod
    def logits(self, normalised: Tensor) -> Tensor:
        """The network proper. A segmenter may answer at a lower resolution."""

    def forward(self, images: Tensor) -> Tensor:
        if self.task == "classification":
            return self.logits(self.normalise(images))
        return self.per_pixel(self.logits, images)

    def per_pixel(self, answer: Callable[[Tensor], Tensor], images: Tensor) -> Tensor:
        """Take maps from `answer`, which stands in for `logits`, at the images' own size."""

        def whole(part: Tensor) -> Tensor:
            padded, (height, width) = self.normalise(part), part.shape[-2:]
            return resize_images(answer(padded), padded.shape[-2:])[..., :height, :width]

        if self.training or self.window is None:
            return whole(images)
        return slide(whole, images, *self.window)

    def activations(self, normalised: Tensor) -> Activations:
        """Where a segmenter's inside is not known, its input and output serve as features."""
        logits = self.logits(normalised)
        both = torch.cat([normalised, resize_images(logits, normalised.shape[-2:])], dim=1)
        pyramid = [F.avg_pool2d(both, stride, ceil_mode=True) for stride in (2, 4, 8)]
        return Activations(pyramid, [logits], [logits])

    def normalise(self, images: Tensor) -> Tensor:
        """What `logits` is given: the view, standardised and padded."""
        return pad_to_multiple((to_view(images, self.view) - self.mean) / self.std, self.stride)

    @torch.no_grad()
    def probe(self) -> Activations:
        """The activations for a small blank image. This leaves the network in evaluation mode."""
        try:
            return self.eval().activations(self.normalise(self.mean.new_zeros(1, 3, 64, 96)))
        except (AssertionError, RuntimeError) as error:
            raise UserError(
                f"This network does not take images of any size: {error}. Choose another."
            ) from error

    def measure(self, images: Iterable[Tensor]) -> None:
        """Take mean and std from these `(3, H, W)` images, unless they are known."""
        if self.is_measured:
            return
        moments = torch.zeros(3, len(self.mean), dtype=torch.float64)
        for image in images:
            values = to_view(image, self.view).flatten(1).double()
            moments += torch.stack([(values**power).sum(1) for power in range(3)])
        _, mean, square = moments / moments[0]
        self.mean.copy_(mean.view_as(self.mean))
        self.std.copy_((square - mean**2).clamp(min=_SMALLEST_STD**2).sqrt().view_as(self.std))
        self.is_measured.fill_(True)

    def head_parameters(self) -> Iterable[nn.Parameter]:
        """Those that follow the encoder, if the network has one."""
        return ()
