"""Resizing and padding images, logits and masks, in ways that can be exported for any size."""

from collections.abc import Iterator, Sequence
from typing import cast

import torch
import torch.nn.functional as F
from torch import Tensor

_BAND_VALUES = {"cpu": 2**21, "cuda": 2**26}


def resize_images(images: Tensor, size: Sequence[int]) -> Tensor:
    """Resize `(N, C, H, W)` images or logits."""
    height, width = images.shape[-2:]
    if certainly(size[0] == height) and certainly(size[1] == width):
        return images
    # The filter changes nothing where a side grows, but takes time.
    grows = certainly(size[0] >= height) and certainly(size[1] >= width)
    return F.interpolate(images, tuple(size), mode="bilinear", antialias=not grows)


def resized_bands(maps: Tensor, size: Sequence[int]) -> Iterator[Tensor]:
    """`resize_images` from top to bottom, in bands of rows that take little memory."""
    count, channels, height, _ = maps.shape
    per_row = count * channels * size[1]
    most = _BAND_VALUES.get(maps.device.type, _BAND_VALUES["cpu"])
    if not (certainly(size[0] * per_row > most) and certainly(size[0] > height)):
        yield resize_images(maps, size)
        return
    rows_first = maps.permute(0, 2, 3, 1).contiguous()  # channels last, in which resizing is quick
    centres = torch.arange(size[0], device=maps.device) + 0.5
    for rows in (centres * (height / size[0]) - 0.5).clamp(min=0).split(-(-most // per_row)):
        above = rows.long()
        below = (above + 1).clamp(max=height - 1)
        band = rows_first.index_select(1, above)
        band.lerp_(rows_first.index_select(1, below), (rows - above)[:, None, None])
        yield resize_images(band.permute(0, 3, 1, 2), (len(rows), size[1]))


def resize_mask(mask: Tensor, size: Sequence[int]) -> Tensor:
    """Resize an `(H, W)` mask. Each pixel takes the label under its centre."""
    return F.interpolate(mask[None, None], tuple(size), mode="nearest-exact")[0, 0]


def pool_to_grid(maps: Tensor, grid: Sequence[int]) -> Tensor:
    """Adaptive average pooling, which ONNX lacks. There it is a product with two matrices."""
    if not torch.compiler.is_exporting():
        return F.adaptive_avg_pool2d(maps, (grid[0], grid[1]))
    down, across = map(_cell_means, grid, maps.shape[-2:], strict=True)
    return down @ maps @ across.T


def _cell_means(cells: int, length: int) -> Tensor:
    cell, place = torch.arange(cells)[:, None], torch.arange(length)
    overlaps = ((place + 1) * cells > cell * length) & (place * cells < (cell + 1) * length)
    return overlaps.float() / overlaps.sum(1, keepdim=True)


def pad_to_multiple(images: Tensor, stride: int) -> Tensor:
    """Extend the bottom and right edges, so that `[..., :H, :W]` undoes it."""
    down, across = ((side + stride - 1) // stride * stride - side for side in images.shape[-2:])
    if certainly(down + across == 0):
        return images
    return F.pad(images, (0, across, 0, down), mode="replicate")


def smaller(first: int, second: int) -> int:
    """`min`, which would fix an exported size to one of the two."""
    return cast(int, torch.sym_min(first, second))


def larger(first: int, second: int) -> int:
    return cast(int, torch.sym_max(first, second))


def certainly(condition: bool) -> bool:
    """In an export, sizes are symbols. A shortcut may then be taken only if it holds for all."""
    if isinstance(condition, bool):
        return condition
    from torch.fx.experimental.symbolic_shapes import statically_known_true

    return statically_known_true(condition)
