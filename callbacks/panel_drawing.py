"""Laying out a sample panel."""

from typing import NamedTuple

import numpy as np
from PIL import Image, ImageColor, ImageDraw, ImageFont
from torch import Tensor

from ..core.labels import IGNORE, LabelSpace

_TILE_HEIGHT, _GAP, _LINE = 192, 4, 24


class Row(NamedTuple):
    """One image's tiles. Images are `(3, H, W)` in [0, 1], and labels are masks or indices."""

    input: Tensor
    translation: Tensor | None
    prediction: Tensor
    truth: Tensor | None


def draw_panel(rows: list[Row], labels: LabelSpace) -> Image.Image:
    """A grid with a heading over each column and, under masks, a key to their colours."""
    font = ImageFont.load_default(15)
    columns = [name for name in Row._fields if getattr(rows[0], name) is not None]
    height, width = rows[0].input.shape[1:]
    size = max(round(_TILE_HEIGHT * width / height), 96), _TILE_HEIGHT
    across, down = size[0] + _GAP, size[1] + _GAP
    width, bottom = len(columns) * across, _LINE + len(rows) * down

    keyed = labels.names if labels.task == "segmentation" else []
    entry_width = min(width, 30 + round(max(font.getlength(name) for name in labels.names)))
    per_line = width // entry_width
    panel = Image.new("RGB", (width, bottom + _LINE * -(-len(keyed) // per_line)), "white")
    draw = ImageDraw.Draw(panel)

    for column, heading in enumerate(columns):
        draw.text((column * across + 2, 3), heading, "black", font)
        for index, row in enumerate(rows):
            content, left, top = getattr(row, heading), column * across, _LINE + index * down
            panel.paste(_tile(content, labels).resize(size, Image.Resampling.NEAREST), (left, top))
            if content.ndim == 0:
                middle = left + size[0] / 2, top + size[1] / 2
                draw.text(middle, labels.names[int(content)], "black", font, anchor="mm")
    for index, name in enumerate(keyed):
        left, top = index % per_line * entry_width + 2, bottom + index // per_line * _LINE + 3
        draw.rectangle((left, top, left + 15, top + 15), labels.palette[index])
        draw.text((left + 20, top), name, "black", font)
    return panel


def _tile(content: Tensor, labels: LabelSpace) -> Image.Image:
    if content.ndim == 3:
        return Image.fromarray(content.clamp(0, 1).mul(255).byte().permute(1, 2, 0).numpy())
    if content.ndim == 0:
        return Image.new("RGB", (1, 1), labels.palette[int(content)])
    colours = np.zeros((IGNORE + 1, 3), np.uint8)
    colours[: len(labels)] = [ImageColor.getrgb(colour) for colour in labels.palette]
    return Image.fromarray(colours[content.numpy()])
