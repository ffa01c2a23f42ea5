"""`labelmap.txt`, which says what each colour of a mask means."""

import re
from pathlib import Path

from PIL import ImageColor

from ...core.errors import UserError
from ...core.labels import LabelSpace, distinct_colour
from ...core.text import read_lines

LABELMAP = "labelmap.txt"
BACKGROUND = "background"
"""What CVAT calls the pixels that nobody painted."""

Colour = tuple[int, ...]
BLACK = (0, 0, 0)


def class_colours(labels: LabelSpace) -> list[Colour]:
    """The classes' palette, if it tells them from each other and from the black background."""
    spare = [distinct_colour(index) for index in range(len(labels))]
    is_clear = len({BLACK, *map(ImageColor.getrgb, labels.palette)}) > len(labels)
    palette = zip(labels.names, labels.palette if is_clear else spare, strict=True)
    return [BLACK if name == BACKGROUND else ImageColor.getrgb(code) for name, code in palette]


def labelmap_text(labels: LabelSpace) -> str:
    colours = {BACKGROUND: BLACK} | dict(zip(labels.names, class_colours(labels), strict=True))
    lines = (f"{name}:{','.join(map(str, colour))}::\n" for name, colour in colours.items())
    return "# label:color_rgb:parts:actions\n" + "".join(lines)


def read_labelmap(path: Path) -> list[tuple[str, Colour]]:
    """Each name with its colour, in order."""
    entries = []
    for line in read_lines(path):
        entry = re.fullmatch(r"([^#][^:]*): *(\d+) *, *(\d+) *, *(\d+) *(:.*)?", line)
        if entry and max(colour := tuple(map(int, entry.group(2, 3, 4)))) <= 255:
            entries.append((entry[1], colour))
        elif not line.startswith("#"):
            raise UserError(f"{path} has the line {line!r}. Write it as `name:red,green,blue::`.")
    return entries
