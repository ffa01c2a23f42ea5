"""Segmenting a large image through a sliding window."""

from collections.abc import Callable
from itertools import product

from torch import Tensor


def slide(segment: Callable[[Tensor], Tensor], images: Tensor, window: int, stride: int) -> Tensor:
    """The mean logits of all windows over each pixel. The last window ends at the image's edge."""
    count, _, height, width = images.shape
    total, cover = images.new_zeros(0), images.new_zeros(height, width)
    for rows, columns in product(_spans(height, window, stride), _spans(width, window, stride)):
        logits = segment(images[..., rows, columns])
        if not total.numel():
            total = images.new_zeros(count, logits.shape[1], height, width)
        total[..., rows, columns] += logits
        cover[rows, columns] += 1
    return total / cover


def _spans(length: int, window: int, stride: int) -> list[slice]:
    last = max(length - window, 0)
    return [slice(start, start + window) for start in (*range(0, last, stride), last)]
