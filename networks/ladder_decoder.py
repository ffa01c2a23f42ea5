"""Pyramid pooling and ladder-style upsampling (Krešo et al.; Smetko, section 3.1)."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from ..core.errors import require
from ..core.resizing import larger, pool_to_grid, resize_images, smaller

_FINEST_STRIDE = 4


class LadderDecoder(nn.Module):
    """Pools the deepest features, then upsamples them and blends in earlier ones, block by block.

    Args:
        channels: Those of the encoder's features, the deepest last.
        widths: The channels that each block puts out. Without enough skips, the first are dropped.
        pooling_width: The channels before pooling, and those of all grids together.
        grids: The rows of each grid that the deepest features are pooled on.
    """

    def __init__(
        self,
        channels: Sequence[int],
        widths: Sequence[int],
        pooling_width: int,
        grids: Sequence[int] = (1, 2, 4, 8),
    ) -> None:
        super().__init__()
        require(min(widths, default=0) >= 1, f"widths must be positive numbers, not {widths}.")
        require(
            min(grids, default=1) >= 1 and pooling_width >= max(len(grids), 1),
            f"grids must be positive, and pooling_width at least their number. They are {grids} "
            f"and {pooling_width}.",
        )
        deepest, *skips = channels[::-1][: len(widths) + 1]
        self.widths = [widths[0], *widths[len(widths) - len(skips) :]]
        """The channels of each map that `forward` gives."""
        self.pooling = _PyramidPooling(deepest, pooling_width, grids, widths[0])
        self.blocks = nn.ModuleList(
            map(_Upsampling, skips, self.widths[:-1], self.widths[1:], strict=True)
        )

    def forward(self, encoded: Sequence[Tensor], image_size: Sequence[int]) -> list[Tensor]:
        """The pooled features, and then those of each block."""
        decoded = [self.pooling(encoded[-1])]
        for index, block in enumerate(self.blocks, start=1):
            # A plain transformer's skips are all coarse, so they cannot set the resolution alone.
            skip, stride = encoded[-1 - index], _FINEST_STRIDE << (len(self.blocks) - index)
            sides = zip(skip.shape[-2:], image_size, strict=True)
            size = [larger(own, (side + stride - 1) // stride) for own, side in sides]
            decoded.append(block(decoded[-1], skip, size))
        return decoded


class Heads(nn.ModuleList):
    """Reads logits from each of a decoder's maps."""

    def __init__(self, widths: Sequence[int], classes: int) -> None:
        super().__init__(_norm_relu_conv(width, classes, bias=True) for width in widths)

    def forward(self, decoded: Sequence[Tensor]) -> list[Tensor]:
        return [head(features) for head, features in zip(self, decoded, strict=True)]


class _PyramidPooling(nn.Module):
    def __init__(self, channels: int, width: int, grids: Sequence[int], out: int) -> None:
        super().__init__()
        self.grids, level = grids, width // max(len(grids), 1)
        self.narrow = nn.Sequential(_projection(channels, width), nn.BatchNorm2d(width), nn.ReLU())
        self.levels = nn.ModuleList(nn.Conv2d(width, level, 1, bias=False) for _ in grids)
        self.fuse = _norm_relu_conv(width + level * len(grids), out)

    def forward(self, features: Tensor) -> Tensor:
        features = self.narrow(features)
        height, width = features.shape[-2:]
        pyramid = [features]
        for rows, level in zip(self.grids, self.levels, strict=True):
            columns = larger((2 * rows * width + height) // (2 * height), 1)
            grid = smaller(rows, height), smaller(columns, width)
            pyramid.append(resize_images(level(pool_to_grid(features, grid)), (height, width)))
        return self.fuse(torch.cat(pyramid, dim=1))


class _Upsampling(nn.Module):
    def __init__(self, skip_channels: int, channels: int, out: int) -> None:
        super().__init__()
        self.project = _projection(skip_channels, channels)
        self.blend = _norm_relu_conv(channels, out, kernel=3)

    def forward(self, features: Tensor, skip: Tensor, size: Sequence[int]) -> Tensor:
        return self.blend(resize_images(features, size) + resize_images(self.project(skip), size))


def _projection(before: int, after: int) -> nn.Module:
    """Without a ReLU, which would discard half of a transformer's signed features."""
    return nn.Sequential(nn.BatchNorm2d(before), nn.Conv2d(before, after, 1, bias=False))


def _norm_relu_conv(before: int, after: int, kernel: int = 1, *, bias: bool = False) -> nn.Module:
    convolution = nn.Conv2d(before, after, kernel, padding=kernel // 2, bias=bias)
    return nn.Sequential(nn.BatchNorm2d(before), nn.ReLU(True), convolution)
