"""Cue conflicts: one class's shapes, filled with another's texture."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from .texture import TexturePool
from .texture.cutouts import to_rgb


class Conflict(NamedTuple):
    image: Tensor
    """`(3, H, W)` in [0, 1]. Outside the region it is the original."""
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
            image = torch.from_numpy(np.where(region[..., None], filling, frame[..., :3]))
            yield Conflict(image.permute(2, 0, 1) / 255, torch.from_numpy(region), shape, texture)
