"""The PatchGAN of Isola et al., "Image-to-Image Translation with Conditional Adversarial
Networks" (2017)."""

import torch
from torch import Tensor, nn

from ..core.errors import require
from .base import Rebuildable
from .layers import InstanceNorm, initialise_gan


class Discriminator(Rebuildable):
    """Scores each patch of `(N, 3, H, W)` images in [-1, 1]: 1 for real, 0 for generated.

    Args:
        width: Channels after the first convolution.
        depth: Number of halvings. With 3, a patch is 70 pixels wide.
    """

    def __init__(self, width: int = 64, depth: int = 3) -> None:
        super().__init__()
        require(width >= 1, f"The discriminator's width must be at least 1, but is {width}.")
        require(depth >= 1, f"The discriminator's depth must be at least 1, but is {depth}.")
        self.min_size: int = 3 * 2**depth
        channels = [width * min(2**level, 8) for level in range(depth + 1)]
        self.layers = nn.Sequential(nn.Conv2d(3, width, 4, 2, 1), nn.LeakyReLU(0.2, inplace=True))
        for level in range(1, depth + 1):
            stride = 2 if level < depth else 1
            self.layers += nn.Sequential(
                nn.Conv2d(channels[level - 1], channels[level], 4, stride, 1, bias=False),
                InstanceNorm(),
                nn.LeakyReLU(0.2),
            )
        self.layers.append(nn.Conv2d(channels[-1], 1, 4, 1, 1))
        self.apply(initialise_gan)

    def forward(self, images: Tensor) -> Tensor:
        return self.layers(images.contiguous(memory_format=torch.channels_last))
