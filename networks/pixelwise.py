"""The colour expert's network (Mütze, section 5.5.2)."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from ..core.errors import require
from ..core.views import CHANNELS, View
from .network import Channels, Network


class PixelNetwork(Network):
    """1x1 convolutions only, so that a pixel's class follows from its own colour alone.

    Args:
        classes: Number of classes. The runner fills it in.
        widths: The channels of each hidden layer.
        dropout: The share of the last hidden channels that training drops.
        view: The part of the colour that it sees.
        mean: Subtracted from RGB values in [0, 1]. By default, the training images' own.
        std: Divides them after that.
    """

    def __init__(
        self,
        classes: int,
        widths: tuple[int, ...] = (256, 256, 64),
        dropout: float = 0.1,
        view: View = "rgb",
        mean: Channels | None = None,
        std: Channels | None = None,
    ) -> None:
        super().__init__("segmentation", classes, mean, std, view)
        require(min(widths, default=0) >= 1, f"widths must be positive numbers, not {widths}.")
        require(0 <= dropout < 1, f"dropout must be from 0 to below 1, but is {dropout}.")
        layers: list[nn.Module] = []
        for before, after in pairwise([CHANNELS[view], *widths]):
            layers += [
                nn.Conv2d(before, after, 1, bias=False),
                nn.BatchNorm2d(after),
                nn.ReLU(True),
            ]
        self.model = nn.Sequential(*layers, nn.Dropout(dropout), nn.Conv2d(widths[-1], classes, 1))

    def logits(self, normalised: Tensor) -> Tensor:
        return self.model(normalised.contiguous(memory_format=torch.channels_last))
