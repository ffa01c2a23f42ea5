"""The ResNet generator of Zhu et al., "Unpaired Image-to-Image Translation using
Cycle-Consistent Adversarial Networks" (2017)."""

from collections.abc import Callable
from typing import Literal

import torch
from torch import Tensor, nn

from ..core.errors import require
from ..core.resizing import certainly, pad_to_multiple
from .base import Freezable
from .convolution import quicken
from .layers import InstanceNorm, initialise_gan

Upsampling = Literal["transposed", "resize"]
Norm = Callable[[int], nn.Module]

_NORMS: dict[str, Norm] = {"instance": lambda _: InstanceNorm(), "batch": nn.BatchNorm2d}


class Translator(Freezable):
    """Translates `(N, 3, H, W)` images in [-1, 1] into another domain, at the same size."""


class Generator(Translator):
    """CycleGAN's translator.

    Args:
        width: Channels after the first convolution.
        blocks: Number of residual blocks.
        upsampling: The paper's transposed convolution, or a resize and a convolution, which
            leaves no checkerboard.
        norm: The paper's instance norm, or batch norm, which keeps an image's overall colour
            and contrast.
    """

    min_size = 8

    def __init__(
        self,
        width: int = 64,
        blocks: int = 9,
        upsampling: Upsampling = "transposed",
        norm: Literal["instance", "batch"] = "instance",
    ) -> None:
        super().__init__()
        require(width >= 1, f"The generator's width must be at least 1, but is {width}.")
        require(blocks >= 0, f"The generator's blocks must be 0 or more, but are {blocks}.")
        make_norm = _NORMS[norm]
        self.layers = nn.Sequential(
            _activated(_reflecting_conv(3, width, 7), make_norm(width)),
            _halve(width, make_norm),
            _halve(2 * width, make_norm),
            *(ResidualBlock(4 * width, make_norm) for _ in range(blocks)),
            _double(4 * width, upsampling, make_norm),
            _double(2 * width, upsampling, make_norm),
            _reflecting_conv(width, 3, 7, bias=True),
            nn.Tanh(),
        )
        self.apply(initialise_gan)
        quicken(self)

    def forward(self, images: Tensor) -> Tensor:
        height, width = images.shape[-2:]
        require(
            not (certainly(height < self.min_size) or certainly(width < self.min_size)),
            f"The generator needs images of at least {self.min_size} pixels a side, but got "
            f"{height}x{width}. Raise resize or crop.",
        )
        padded = pad_to_multiple(images, 4).contiguous(memory_format=torch.channels_last)
        return self.layers(padded)[..., :height, :width]


class ResidualBlock(nn.Module):
    def __init__(self, channels: int, norm: Norm) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            _activated(_reflecting_conv(channels, channels, 3), norm(channels)),
            _reflecting_conv(channels, channels, 3),
            norm(channels),
        )

    def forward(self, features: Tensor) -> Tensor:
        return features + self.layers(features)


def _halve(channels: int, norm: Norm) -> nn.Module:
    return _activated(nn.Conv2d(channels, 2 * channels, 3, 2, 1, bias=False), norm(2 * channels))


def _double(channels: int, upsampling: Upsampling, norm: Norm) -> nn.Module:
    half = channels // 2
    if upsampling == "transposed":
        return _activated(nn.ConvTranspose2d(channels, half, 3, 2, 1, 1, bias=False), norm(half))
    return _activated(
        nn.Sequential(nn.Upsample(scale_factor=2), _reflecting_conv(channels, half, 3)), norm(half)
    )


def _reflecting_conv(inputs: int, outputs: int, kernel: int, bias: bool = False) -> nn.Conv2d:
    return nn.Conv2d(
        inputs, outputs, kernel, padding=kernel // 2, padding_mode="reflect", bias=bias
    )


def _activated(convolution: nn.Module, norm: nn.Module) -> nn.Module:
    # The norm subtracts any bias again, so these convolutions have none.
    return nn.Sequential(convolution, norm, nn.ReLU())
