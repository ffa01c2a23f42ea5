"""Segmenting a large image through a sliding window."""

from collections.abc import Callable
from itertools import product

from torch import Tensor


def slide(
    segment: Callable[[Tensor], Tensor], images: Tensor, classes: int, window: int, stride: int
) -> Tensor:
    """The mean logits of all windows over each pixel. The last window ends at the image's edge."""
    count, _, height, width = images.shape
    total, cover = images.new_zeros(count, classes, height, width), images.new_zeros(height, width)
    for rows, columns in product(_spans(height, window, stride), _spans(width, window, stride)):
        total[..., rows, columns] += segment(images[..., rows, columns])
        cover[rows, columns] += 1
    return total / cover


def _spans(length: int, window: int, stride: int) -> list[slice]:
    last = max(length - window, 0)
    return [slice(start, start + window) for start in (*range(0, last, stride), last)]
