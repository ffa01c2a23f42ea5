"""A generator that is made for a frozen segmenter, and not for the eye."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from ..core.errors import require
from ..core.resizing import resize_images
from .convolution import quicken
from .generator import Translator
from .network import Network
from .pipeline import from_signed

_CELL = 4
"""Each stroke is a pattern of this many pixels a side."""
_BRUSH_WIDTH, _GAIN, _FIRST_STRENGTH = 64, 2, 0.1


class Retouched(NamedTuple):
    images: Tensor
    logits: Tensor
    """The reader's own opinion of the originals."""


class Retoucher(Translator):
    """Reads an image with a segmenter of its own, and adds strokes that follow from its features.

    Args:
        reader: That segmenter, which stays frozen.
    """

    def __init__(self, reader: Network) -> None:
        super().__init__()
        require(
            reader.task == "segmentation",
            "Retouching is for segmentation. For a classifier, use TaskAwareStage.",
        )
        self.reader, width = reader.freeze(), reader.probe().decoded[-1].shape[1]
        strokes = nn.Conv2d(_BRUSH_WIDTH, 3 * _CELL**2, 1)
        with torch.no_grad():  # so that the expert first sees nearly the image itself
            strokes.weight *= _FIRST_STRENGTH
            strokes.get_parameter("bias").zero_()
        self.brush = nn.Sequential(
            nn.BatchNorm2d(width),
            nn.ReLU(),
            nn.Conv2d(width, _BRUSH_WIDTH, 3, padding=1, bias=False),
            nn.BatchNorm2d(_BRUSH_WIDTH),
            nn.ReLU(),
            strokes,
            nn.PixelShuffle(_CELL),
        )
        quicken(self)

    def forward(self, images: Tensor) -> Tensor:
        return self.retouch(images).images

    def retouch(self, images: Tensor) -> Retouched:
        padded, (height, width) = self.reader.normalise(from_signed(images)), images.shape[-2:]
        _, decoded, logits = self.reader.activations(padded)
        cells = [(side + _CELL - 1) // _CELL for side in padded.shape[-2:]]
        strokes = self.brush(resize_images(decoded[-1].to(images), cells))[..., :height, :width]
        own = resize_images(logits[-1], padded.shape[-2:])[..., :height, :width]
        return Retouched((images + _GAIN * strokes).tanh(), own)
