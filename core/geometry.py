"""Image geometry: the resolution that networks work at, and padding to their stride."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from .errors import require


@dataclass
class Geometry:
    """How a dataset's images are brought to the working resolution.

    Args:
        resize: The shorter side in pixels, or `[height, width]`. By default, images keep theirs.
    """

    resize: int | tuple[int, int] | None = None

    def __post_init__(self) -> None:
        if self.resize is not None:
            smallest = self.resize if isinstance(self.resize, int) else min(self.resize)
            require(smallest >= 1, f"resize must be at least 1 pixel, but is {self.resize}.")

    def working_size(self, height: int, width: int) -> tuple[int, int]:
        if self.resize is None:
            return height, width
        if isinstance(self.resize, int):
            scale = self.resize / min(height, width)
            return round(height * scale), round(width * scale)
        return self.resize

    def apply(self, images: Tensor) -> Tensor:
        """Resize `(N, C, H, W)` images to the working resolution."""
        return resize_images(images, self.working_size(*images.shape[-2:]))


def resize_images(images: Tensor, size: Sequence[int]) -> Tensor:
    """Resize `(N, C, H, W)` images or logits."""
    if images.shape[-2:] == tuple(size):
        return images
    shrinks = size[0] < images.shape[-2] or size[1] < images.shape[-1]
    return F.interpolate(images, tuple(size), mode="bilinear", antialias=shrinks)


def resize_mask(mask: Tensor, size: Sequence[int]) -> Tensor:
    """Resize an `(H, W)` mask. Plain `nearest` would shift it half a pixel off its image."""
    return F.interpolate(mask[None, None], tuple(size), mode="nearest-exact")[0, 0]


def borders(mask: Tensor) -> Tensor:
    """The pixels of an `(H, W)` mask that have another label beside, above or below them."""
    across, down = mask[:, 1:] != mask[:, :-1], mask[1:] != mask[:-1]
    found = torch.zeros_like(mask, dtype=torch.bool)
    found[:, 1:] |= across
    found[:, :-1] |= across
    found[1:] |= down
    found[:-1] |= down
    return found


def pad_to_multiple(images: Tensor, stride: int) -> Tensor:
    """Extend the bottom and right edges, so that `[..., :H, :W]` undoes it."""
    height, width = images.shape[-2:]
    padding = (0, -width % stride, 0, -height % stride)
    return F.pad(images, padding, mode="replicate") if any(padding) else images
