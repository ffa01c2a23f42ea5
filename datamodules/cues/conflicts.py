"""Cue conflicts: one class's shapes, filled with another's texture."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from .texture import TexturePool
from .texture.cutouts import to_rgb

_SPILL = 0.1
"""Of the image's shorter side."""


class Conflict(NamedTuple):
    image: Tensor
    """`(3, H, W)` in [0, 1]. Outside the region it is the original."""
    without_outline: Tensor
    """The control: the texture also spills over the region's border, so only its place is left."""
    region: Tensor
    shape: int
    texture: int


def conflicts(pool: TexturePool, index: int) -> Iterator[Conflict]:
    """One for each class in the pool's frame number `index`, with the other class drawn evenly."""
    frame, rng = pool.frames.array(index), pool.rng("conflict", index)
    counts = np.bincount(frame[..., 3].ravel())[: len(pool.frames.dataset.labels)]
    for shape in np.flatnonzero(counts >= pool.texture.min_area).tolist():
        if others := [label for label in pool.classes if label != shape]:
            texture, region = int(rng.choice(others)), frame[..., 3] == shape
            filling = to_rgb(pool.patch(texture, (len(frame), frame.shape[1]), rng))
            fills = (
                np.where(r[..., None], filling, frame[..., :3]) for r in (region, _boxes(region))
            )
            image, control = (torch.from_numpy(fill).permute(2, 0, 1) / 255 for fill in fills)
            yield Conflict(image, control, torch.from_numpy(region), shape, texture)


def _boxes(region: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Each segment's box, enlarged."""
    boxes, spill = np.zeros_like(region), 1 + round(_SPILL * min(region.shape))
    for left, top, width, height, _ in cv2.connectedComponentsWithStats(region.view(np.uint8))[2][
        1:
    ]:
        rows = slice(max(top - spill, 0), top + height + spill)
        boxes[rows, max(left - spill, 0) : left + width + spill] = True
    return boxes
