"""Image geometry: the part of a frame that counts, and the resolution that networks work at."""

import base64
import io
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image
from torch import Tensor

from .errors import require, suggest
from .labels import IGNORE
from .resizing import certainly, larger, resize_images, smaller

_SIDES = ("top", "bottom", "left", "right")
_PARTS = 10_000
"""Shares are whole numbers of these, so that an export computes the very same sizes."""


@dataclass
class Geometry:
    """How a dataset's images are brought to the working resolution: cropped, and then resized.

    Args:
        resize: The shorter side in pixels, or `[height, width]`. By default, images keep theirs.
        scale: A factor, in place of `resize`.
        crop: How much to cut off the `top`, `bottom`, `left` and `right`: pixels, or below 1, a
            share of the image.
        ignore: The pixels that never count, as `pack_mask` gives them.
    """

    resize: int | tuple[int, int] | None = None
    scale: float | None = None
    crop: dict[str, float] | None = None
    ignore: str | None = None

    def __post_init__(self) -> None:
        if self.resize is not None:
            smallest = self.resize if isinstance(self.resize, int) else min(self.resize)
            require(smallest >= 1, f"resize must be at least 1 pixel, but is {self.resize}.")
            require(self.scale is None, "Give resize or scale, and set the other to null.")
        require(
            self.scale is None or 0 < self.scale <= 8,
            f"scale is {self.scale}. Give a factor above 0 and up to 8, such as 0.5.",
        )
        for side, amount in (self.crop or {}).items():
            require(side in _SIDES, f"crop has no side {side!r}. {suggest(side, _SIDES)}")
            require(
                0 <= amount < 1 or (amount >= 1 and float(amount).is_integer()),
                f"crop.{side} is {amount}. Give whole pixels, or a share below 1.",
            )

    def apply(self, images: Tensor) -> Tensor:
        """Bring `(N, C, H, W)` images to the working resolution."""
        return resize_images(self.cut(images), self.working_size(*images.shape[-2:]))

    def apply_to_mask(self, mask: Tensor) -> Tensor:
        """Blank out and crop an `(H, W)` mask. It keeps its resolution."""
        if self.ignore:
            mask = mask.masked_fill(self.ignored(*mask.shape), IGNORE)
        return self.cut(mask)

    def restore(self, maps: Tensor, height: int, width: int, fill: float) -> Tensor:
        """Lay maps of the cropped part over the whole frame, and fill in what does not count."""
        if self.crop:
            top, bottom, left, right = self._margins(height, width)
            maps = F.pad(maps, (left, right, top, bottom), value=fill)
        if self.ignore:
            maps = maps.masked_fill(self.ignored(height, width).to(maps.device), fill)
        return maps

    def cut(self, maps: Tensor) -> Tensor:
        if not self.crop:
            return maps
        top, _, left, _ = self._margins(*maps.shape[-2:])
        height, width = self.cropped_size(*maps.shape[-2:])
        return maps.narrow(-2, top, height).narrow(-1, left, width)

    def cropped_size(self, height: int, width: int) -> tuple[int, int]:
        top, bottom, left, right = self._margins(height, width)
        require(
            not (certainly(top + bottom >= height) or certainly(left + right >= width)),
            f"crop is {self.crop}, which leaves nothing of a {width}x{height} image. Lower it.",
        )
        return height - top - bottom, width - left - right

    def working_size(self, height: int, width: int) -> tuple[int, int]:
        height, width = self.cropped_size(height, width)
        if isinstance(self.resize, int):
            shorter = smaller(height, width)
            return _rounded(height * self.resize, shorter), _rounded(width * self.resize, shorter)
        if self.scale is not None:
            height, width = (larger(_share(side, self.scale), 1) for side in (height, width))
        return self.resize or (height, width)

    def check(self, height: int, width: int) -> None:
        """Refuse a frame that the crop or the ignore mask does not fit."""
        self.cropped_size(height, width)
        if self.ignore:
            rows, columns = self.ignore_size()
            require(
                not certainly(50 * abs(rows * width - columns * height) > rows * width),
                f"The ignore mask is {columns}x{rows}, which has another shape than a "
                f"{width}x{height} image. Use it with the frames of one camera.",
            )

    def ignored(self, height: int, width: int) -> Tensor:
        """`(H, W)`, true where the fixed mask lies when it is stretched over a whole frame."""
        assert self.ignore is not None
        self.check(height, width)
        mask = torch.from_numpy(_unpacked(self.ignore))
        rows, columns = mask.shape
        down = (2 * torch.arange(height) + 1) * rows // (2 * height)
        across = (2 * torch.arange(width) + 1) * columns // (2 * width)
        return mask.index_select(0, down).index_select(1, across)

    def ignore_size(self) -> tuple[int, ...]:
        assert self.ignore is not None
        return _unpacked(self.ignore).shape

    def _margins(self, height: int, width: int) -> list[int]:
        amounts = [(self.crop or {}).get(side, 0) for side in _SIDES]
        return [
            _share(length, amount) if 0 < amount < 1 else int(amount)
            for amount, length in zip(amounts, (height, height, width, width), strict=True)
        ]


def pack_mask(mask: Tensor) -> str:
    """An `(H, W)` boolean mask as text that configs and checkpoints can hold: a PNG in base64."""
    file = io.BytesIO()
    Image.fromarray(mask.numpy()).save(file, "PNG")
    return base64.b64encode(file.getvalue()).decode()


def borders(mask: Tensor) -> Tensor:
    """The pixels of an `(H, W)` mask that have another label beside, above or below them."""
    across, down = mask[:, 1:] != mask[:, :-1], mask[1:] != mask[:-1]
    found = torch.zeros_like(mask, dtype=torch.bool)
    found[:, 1:] |= across
    found[:, :-1] |= across
    found[1:] |= down
    found[:-1] |= down
    return found


@lru_cache(maxsize=4)
def _unpacked(text: str) -> np.typing.NDArray[np.bool_]:
    return np.array(Image.open(io.BytesIO(base64.b64decode(text)), formats=["PNG"])) != 0


def _share(length: int, share: float) -> int:
    return _rounded(length * round(share * _PARTS), _PARTS)


def _rounded(numerator: int, denominator: int) -> int:
    return (2 * numerator + denominator) // (2 * denominator)
