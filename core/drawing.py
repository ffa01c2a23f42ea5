"""Masks and heat maps in colour, and sample panels of them."""

from typing import Any

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image, ImageColor, ImageDraw, ImageFont
from torch import Tensor

from .labels import IGNORE, INLIER, OUTLIER, OUTLIER_LABELS, LabelSpace
from .views import show_view

_TILE_HEIGHT, _GAP, _LINE = 192, 4, 24


Row = dict[str, Tensor]
"""One image's tiles by heading: `(3, H, W)` images and `(H, W)` shares, both in [0, 1], masks, and
class indices."""


def draw_panel(rows: list[Row], labels: LabelSpace) -> Image.Image:
    """A grid with a heading over each column and, under masks, a key to their colours."""
    font = ImageFont.load_default(15)
    columns = list(rows[0])
    height, width = rows[0]["input"].shape[1:]
    size = max(round(_TILE_HEIGHT * width / height), 96), _TILE_HEIGHT
    across, down = size[0] + _GAP, size[1] + _GAP
    width, bottom = len(columns) * across, _LINE + len(rows) * down

    keyed = list(zip(labels.names, labels.palette, strict=True))
    if "outlier score" in columns:
        keyed += zip(OUTLIER_LABELS.names, OUTLIER_LABELS.palette, strict=True)
    keyed = keyed if labels.task == "segmentation" else []
    entry_width = min(
        width, 30 + round(max((font.getlength(name) for name, _ in keyed), default=0))
    )
    per_line = width // entry_width
    panel = Image.new("RGB", (width, bottom + _LINE * -(-len(keyed) // per_line)), "white")
    draw = ImageDraw.Draw(panel)

    for column, heading in enumerate(columns):
        draw.text((column * across + 2, 3), heading, "black", font)
        if rows[0][heading].ndim == 2 and rows[0][heading].is_floating_point():
            _draw_scale(panel, column * across + size[0], labels)
        for index, row in enumerate(rows):
            content, left, top = row[heading], column * across, _LINE + index * down
            panel.paste(_tile(content, labels).resize(size, Image.Resampling.NEAREST), (left, top))
            if content.ndim == 0:
                middle = left + size[0] / 2, top + size[1] / 2
                draw.text(middle, labels.names[int(content)], "black", font, anchor="mm")
    for index, (name, colour) in enumerate(keyed):
        left, top = index % per_line * entry_width + 2, bottom + index // per_line * _LINE + 3
        draw.rectangle((left, top, left + 15, top + 15), colour)
        draw.text((left + 20, top), name, "black", font)
    return panel


def overlay(image: Tensor, shares: Tensor) -> Tensor:
    """`(H, W)` shares as a heat map through which the image shows in grey."""
    return heat(shares).lerp(show_view(image.cpu(), "grey"), 0.4)


def tinted(pixels: NDArray[np.uint8], mask: NDArray[Any], labels: LabelSpace) -> NDArray[np.uint8]:
    """`(H, W, 3)` bytes under the colours of a mask. Void is darkened."""
    return np.asarray(cv2.addWeighted(pixels, 0.45, _painted(mask, labels), 0.55, 0))


def to_pixels(image: Tensor) -> NDArray[np.uint8]:
    """`(H, W, 3)` bytes from `(3, H, W)` in [0, 1], or `(H, W)` from `(H, W)`."""
    pixels = image.clamp(0, 1).mul_(255).round_().byte().cpu()
    return (pixels.permute(1, 2, 0) if image.ndim == 3 else pixels).numpy()


def _draw_scale(panel: Image.Image, right: int, labels: LabelSpace) -> None:
    """The colours of the shares from 0 to 1, at the end of a heading."""
    panel.paste(_tile(torch.linspace(0, 1, 48).expand(12, -1), labels), (right - 60, 6))
    for text, left in (("0", right - 69), ("1", right - 10)):
        ImageDraw.Draw(panel).text((left, 5), text, "black", ImageFont.load_default(12))


def _tile(content: Tensor, labels: LabelSpace) -> Image.Image:
    if content.ndim == 3:
        return Image.fromarray(to_pixels(content))
    if content.ndim == 0:
        return Image.new("RGB", (1, 1), labels.palette[int(content)])
    if content.is_floating_point():
        return _tile(heat(content), labels)
    return Image.fromarray(_painted(content.numpy(), labels))


def _painted(mask: NDArray[Any], labels: LabelSpace) -> NDArray[np.uint8]:
    colours = np.zeros((IGNORE + 1, 3), np.uint8)
    colours[: len(labels)] = [ImageColor.getrgb(colour) for colour in labels.palette]
    colours[[INLIER, OUTLIER]] = [ImageColor.getrgb(colour) for colour in OUTLIER_LABELS.palette]
    return colours.take(mask, axis=0)


def heat(shares: Tensor) -> Tensor:
    heat = cv2.applyColorMap(shares.mul(255).byte().cpu().numpy(), cv2.COLORMAP_VIRIDIS)
    return torch.from_numpy(heat).permute(2, 0, 1).flip(0) / 255
