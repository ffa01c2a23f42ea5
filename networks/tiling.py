"""Segmenting a large image through a sliding window."""

from collections.abc import Callable
from itertools import product

import torch
from torch import Tensor

from ..core.resizing import smaller

Segment = Callable[[Tensor], Tensor]


def slide(segment: Segment, images: Tensor, window: int, stride: int) -> Tensor:
    """The mean logits of all windows over each pixel. The last window ends at the image's edge."""
    if torch.compiler.is_exporting():
        return _slide_at_once(segment, images, window, stride)
    count, _, height, width = images.shape
    total, cover = images.new_zeros(0), images.new_zeros(height, width)
    spans = (_spans(length, window, stride).tolist() for length in (height, width))
    for down, across in product(*spans):
        rows, columns = slice(down[0], down[-1] + 1), slice(across[0], across[-1] + 1)
        logits = segment(images[..., rows, columns])
        if not total.numel():
            total = images.new_zeros(count, logits.shape[1], height, width)
        total[..., rows, columns] += logits
        cover[rows, columns] += 1
    return total.div_(cover)


def _slide_at_once(segment: Segment, images: Tensor, window: int, stride: int) -> Tensor:
    """An exported graph has no loop whose length follows the image, so the windows are a batch."""
    count, _, height, width = images.shape
    down, across = _spans(height, window, stride), _spans(width, window, stride)
    (rows, high), (columns, wide) = down.shape, across.shape
    grid = images.index_select(2, down.flatten()).index_select(3, across.flatten())
    windows = grid.reshape(count, 3, rows, high, columns, wide).permute(0, 2, 4, 1, 3, 5)
    logits = segment(windows.reshape(count * rows * columns, 3, high, wide))
    classes = logits.shape[1]
    grid = logits.reshape(count, rows, columns, classes, high, wide).permute(0, 3, 1, 4, 2, 5)
    grid = grid.reshape(count, classes, rows * high, columns * wide)
    return _averaging(down, height) @ grid @ _averaging(across, width).T


def _spans(length: int, window: int, stride: int) -> Tensor:
    """The places that each window covers along one side, as its rows."""
    covered = smaller(window, length)
    starts = torch.arange((length - covered + 2 * stride - 1) // stride) * stride
    return starts.clamp(max=length - covered)[:, None] + torch.arange(covered)


def _averaging(spans: Tensor, length: int) -> Tensor:
    covers = (torch.arange(length)[:, None] == spans.flatten()).float()
    return covers / covers.sum(1, keepdim=True)
