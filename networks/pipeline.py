"""The one way from an image to its logits."""

from collections.abc import Sequence

import torch
from torch import Tensor

from ..core.errors import UserError, require
from ..core.geometry import Geometry, resize_images
from ..core.labels import LabelSpace
from .base import Rebuildable
from .generator import Generator
from .network import Network
from .open_set import OpenSetSegmenter
from .outlier_scores import Evidence


class Pipeline(Rebuildable):
    """f(G(x)): resize, translate into the network's domain, recognise.

    Images are `(N, 3, H, W)` RGB in [0, 1].

    Args:
        network: The segmenter or classifier, f.
        labels: What its outputs mean.
        geometry: The resolution that it works at.
        generator: G. Without one, the network sees images as they are.
    """

    def __init__(
        self,
        network: Network,
        labels: LabelSpace,
        geometry: Geometry,
        generator: Generator | None = None,
    ) -> None:
        super().__init__()
        require(
            (network.task, network.classes) == (labels.task, len(labels)),
            f"The network does {network.task} with {network.classes} classes, but the data is for "
            f"{labels.task} with {len(labels)}. Choose a network that fits.",
        )
        self.network, self.generator = network, generator
        self.labels, self.geometry = labels, geometry

    def forward(self, images: Tensor) -> Tensor:
        """Logits for images as they were recorded, at their own size."""
        return self.logits(self.geometry.apply(images), images.shape[-2:])

    def logits(self, images: Tensor, size: Sequence[int]) -> Tensor:
        """Logits for images at the working resolution. A segmenter's are resized to `size`."""
        logits = self.network(self.translate(images))
        return resize_images(logits, size) if self.labels.task == "segmentation" else logits

    @torch.no_grad()
    def predict(self, images: Tensor) -> Tensor:
        """Classes for images as they were recorded. What an outlier head flags is `OUTLIER`."""
        if not isinstance(self.network, OpenSetSegmenter):
            return self(images).max(1).indices
        return self.network.decide(self.evidence(self.geometry.apply(images), images.shape[-2:]))

    def evidence(self, images: Tensor, size: Sequence[int]) -> Evidence:
        """As `logits`, with the outlier head's answer and all the scores that follow."""
        logits = resize_images(self.open_set().open_logits(self.translate(images)), size)
        return Evidence(logits[:, :-1], logits[:, -1])

    def open_set(self) -> OpenSetSegmenter:
        if not isinstance(self.network, OpenSetSegmenter):
            raise UserError("The network has no outlier head. Use that of an outlier stage.")
        return self.network

    def translate(self, images: Tensor) -> Tensor:
        if self.generator is None:
            return images
        return from_signed(self.generator(to_signed(images)))


def to_signed(images: Tensor) -> Tensor:
    """From [0, 1] to the [-1, 1] of generators and discriminators."""
    return images * 2 - 1


def from_signed(images: Tensor) -> Tensor:
    return (images + 1) / 2
