"""Colour views: the part of an image's colour that a network is allowed to see."""

from typing import Literal

import torch
from torch import Tensor

View = Literal["rgb", "grey", "hs"]
CHANNELS: dict[View, int] = {"rgb": 3, "grey": 1, "hs": 2}


def to_view(images: Tensor, view: View) -> Tensor:
    """`(..., 3, H, W)` RGB as RGB, as Pillow's luma, or as hue and saturation, all in [0, 1]."""
    if view == "rgb":
        return images
    red, green, blue = images.split(1, dim=-3)
    if view == "grey":
        return 0.299 * red + 0.587 * green + 0.114 * blue
    value = images.amax(-3, keepdim=True)
    chroma = value - images.amin(-3, keepdim=True)
    towards = torch.where(
        value == red,
        green - blue,
        torch.where(value == green, blue - red + 2 * chroma, red - green + 4 * chroma),
    )
    hue = towards / (6 * chroma).where(chroma > 0, 1) % 1
    return torch.cat([hue, chroma / value.where(value > 0, 1)], dim=-3)


def show_view(images: Tensor, view: View) -> Tensor:
    """RGB images that hold the view and nothing else. Hue and saturation get a value of a half."""
    if view == "hs":
        value = images.amax(-3, keepdim=True)
        return torch.where(value > 0, images / value, 1) / 2
    return to_view(images, view).expand_as(images)
