"""The one way from an image to its logits."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from ..core.errors import UserError, require
from ..core.geometry import Geometry
from ..core.labels import IGNORE, OUTLIER, LabelSpace
from ..core.resizing import certainly, resize_images, resized_bands
from .base import Rebuildable
from .convolution import quicken
from .generator import Translator
from .network import Network
from .open_set import OpenSetSegmenter
from .outlier_scores import Evidence
from .tiling import slide


class Answer(NamedTuple):
    """For a segmenter, `(N, H, W)` maps over the whole frame. For a classifier, `(N,)` values."""

    classes: Tensor
    """The likeliest class, and `IGNORE` in the margins and under the ignore mask."""
    confidence: Tensor | None = None
    """That class's probability."""
    outlier: Tensor | None = None
    """The outlier head's score on a scale from 0 to 1. Above a half, a pixel is flagged."""

    def of(self, index: int) -> Answer:
        """One image's, as a batch of one."""
        parts: list[Any] = [None if maps is None else maps[index : index + 1] for maps in self]
        return Answer(*parts)

    def decision(self) -> Tensor:
        """The classes, with `OUTLIER` for what is flagged."""
        if self.outlier is None:
            return self.classes
        return self.classes.masked_fill(self.outlier > 0.5, OUTLIER)


class Pipeline(Rebuildable):
    """f(G(x)): crop and resize, translate into the network's domain, recognise.

    Images are `(N, 3, H, W)` RGB in [0, 1].

    Args:
        network: The segmenter or classifier, f.
        labels: What its outputs mean.
        geometry: The part of a frame that it sees, and at what resolution.
        generator: G. Without one, the network sees images as they are.
    """

    tile = 2048
    """A working image of more pixels than this squared is segmented in tiles of this side."""

    def __init__(
        self,
        network: Network,
        labels: LabelSpace,
        geometry: Geometry,
        generator: Translator | None = None,
    ) -> None:
        super().__init__()
        require(
            (network.task, network.classes) == (labels.task, len(labels)),
            f"The network does {network.task} with {network.classes} classes, but the data is for "
            f"{labels.task} with {len(labels)}. Choose a network that fits.",
        )
        quicken(network)
        self.network, self.generator = network, generator
        self.labels, self.geometry = labels, geometry

    def forward(self, images: Tensor) -> Tensor:
        """Logits for images as they were recorded, at their own size. What does not count is 0."""
        height, width = images.shape[-2:]
        logits = self.logits(self.geometry.apply(images), self.geometry.cropped_size(height, width))
        return logits if logits.ndim == 2 else self.geometry.restore(logits, height, width, 0)

    def logits(self, images: Tensor, size: Sequence[int]) -> Tensor:
        """Logits for images at the working resolution. A segmenter's are resized to `size`."""
        if self.labels.task == "classification":
            return self.network(self.translate(images))
        return resize_images(self.maps(self.network, images), size)

    def evidence(self, images: Tensor, size: Sequence[int]) -> Evidence:
        """As `logits`, with the outlier head's answer and all the scores that follow."""
        return Evidence(resize_images(self.maps(self.open_set().open_logits, images), size))

    @torch.no_grad()
    def answer(self, images: Tensor, *, confidence: bool = False) -> Answer:
        """What there is to say of images as they were recorded."""
        working, (height, width) = self.geometry.apply(images), images.shape[-2:]
        if self.labels.task == "classification":
            return _likeliest(self.logits(working, ()), confidence)

        head = self.network if isinstance(self.network, OpenSetSegmenter) else None
        maps = self.maps(head.open_logits if head else self.network, working)
        bands = []
        for band in resized_bands(maps, self.geometry.cropped_size(height, width)):
            outlier = head.excess(Evidence(band)).sigmoid() if head else None
            classes, sureness, _ = _likeliest(band[:, :-1] if head else band, confidence)
            bands.append(Answer(classes.byte(), sureness, outlier))

        def whole(parts: tuple[Any, ...], fill: int) -> Any:
            if parts[0] is None:
                return None
            return self.geometry.restore(torch.cat(parts, 1), height, width, fill)

        return Answer(*map(whole, zip(*bands, strict=True), (IGNORE, 0, 0), strict=True))

    def predict(self, images: Tensor) -> Tensor:
        """Classes for images as they were recorded. What an outlier head flags is `OUTLIER`."""
        return self.answer(images).decision()

    def maps(self, read: Callable[[Tensor], Tensor], images: Tensor) -> Tensor:
        """What `read` makes of the translation of images at the working resolution."""
        height, width = images.shape[-2:]
        if self.training or not certainly(height * width > self.tile**2):
            return read(self.translate(images))
        return slide(lambda part: read(self.translate(part)), images, self.tile, self.tile * 7 // 8)

    def open_set(self) -> OpenSetSegmenter:
        if not isinstance(self.network, OpenSetSegmenter):
            raise UserError("The network has no outlier head. Use that of an outlier stage.")
        return self.network

    def translate(self, images: Tensor) -> Tensor:
        if self.generator is None:
            return images
        return from_signed(self.generator(to_signed(images)))


def _likeliest(logits: Tensor, confidence: bool) -> Answer:
    top, classes = logits.max(1)
    return Answer(
        classes, (logits - top[:, None]).exp_().sum(1).reciprocal() if confidence else None
    )


def to_signed(images: Tensor) -> Tensor:
    """From [0, 1] to the [-1, 1] of generators and discriminators."""
    return images * 2 - 1


def from_signed(images: Tensor) -> Tensor:
    return (images + 1) / 2
