"""What the ids and the colours in a user's masks mean."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import ImageColor
from torch import Tensor

from ...core.errors import UserError, abridge, require
from ...core.labels import IGNORE
from ...core.text import composed, read_yaml
from .files import StoredMask, read_mask
from .labelmap import BLACK, Colour, read_labelmap

_VOID_NAMES = {"void", "ignore", "ignored", "unlabeled", "unlabelled"}
_LARGEST_ID = 2**16 - 1


@dataclass
class ClassTable:
    """The class of each id and of each colour. `None` is void."""

    origin: str = field(repr=False)
    by_id: dict[int, str | None] = field(default_factory=dict)
    by_colour: dict[Colour, list[str | None]] = field(default_factory=dict)
    """CVAT may give two classes one colour, which matters only if a mask has it."""
    names: list[str | None] = field(default_factory=lambda: [None])
    """Void, and then the classes in order."""
    ids_are_stated: bool = False
    """Otherwise they are the classes' places in the list."""

    @classmethod
    def read(cls, path: Path) -> ClassTable:
        """From a `classes.yaml`, or from CVAT's `labelmap.txt`."""
        if path.suffix.lower() == ".txt":
            table = cls(str(path))
            for place, (name, colour) in enumerate(read_labelmap(path)):
                table._add(name, [place], [colour])
            return table._with_usual_void()
        content = read_yaml(path)
        content = content if isinstance(content, dict) else {"classes": content}
        return cls.of(content.get("classes"), str(path), content.get("ignore"))

    @classmethod
    def of(cls, classes: Any, origin: str, ignore: Any = None) -> ClassTable:
        """From a list of names, or of mappings with a `name` and an `id`, a `color` or both."""
        require(
            isinstance(classes, list) and bool(classes),
            f"{origin} needs a list `classes:`, with a name and an id or a color for each.",
        )
        entries = [entry if isinstance(entry, dict) else {"name": entry} for entry in classes]
        entries = [{str(key).casefold(): entry[key] for key in entry} for entry in entries]
        marks = [{"id", "color", "colour"} & entry.keys() for entry in entries]
        table = cls(origin, ids_are_stated=any("id" in keys for keys in marks) or not any(marks))
        for place, (entry, keys) in enumerate(zip(entries, marks, strict=True)):
            where = f"{origin}, class {place + 1}"
            require(
                "name" in entry and isinstance(entry["name"], str | None),
                f"{where} needs a name that is text. Put a number in quotes.",
            )
            others = abridge(sorted(entry.keys() - {"name"}))
            remedy = f"Add one, in place of {others}." if others else "Add one."
            require(
                bool(keys) or not (any(marks) or others),
                f"{where} needs an id or a color. {remedy}",
            )
            ids = [_id(entry["id"], where)] if "id" in keys else [] if keys else [place]
            colours = [_colour(entry[key], where) for key in keys - {"id"}]
            table._add(entry["name"], ids, colours)
        for value in [] if ignore is None else ignore if isinstance(ignore, list) else [ignore]:
            is_id, where = isinstance(value, int), f"{origin}, ignore"
            table._add(None, [value] * is_id, [] if is_id else [_colour(value, where)])
        return table._with_usual_void()

    @property
    def palette(self) -> dict[str, str]:
        shown = reversed(self.by_colour.items())
        return {name: f"#{bytes(rgb).hex()}" for rgb, names in shown for name in names if name}

    def decode(self, path: Path) -> Tensor:
        """Each pixel's place in `names`."""
        mask = read_mask(path)
        height, width = mask.values.shape[:2]
        pixels = mask.values.reshape(height * width, -1)
        # Masks are long runs of few values, so each value is looked up once.
        starts = np.unique(
            np.r_[0, 1 + np.flatnonzero(pixels[1:] != pixels[:-1]) // pixels.shape[1]]
        )
        codes = pixels[starts].astype(np.int64) @ 2 ** (16 * np.arange(pixels.shape[1]))
        _, firsts, which = np.unique(codes, return_index=True, return_inverse=True)
        values = pixels[starts[firsts]]
        places = np.array(
            [self.names.index(n) for n in self._classes(mask, values, path)], np.int32
        )
        lengths = np.diff(starts, append=len(pixels))
        return torch.from_numpy(places[which].repeat(lengths).reshape(height, width))

    def _with_usual_void(self) -> ClassTable:
        # With two classes, 255 is as likely to be the second one as void.
        if self.by_id and len(self.names) != 3:
            self.by_id.setdefault(IGNORE, None)
        return self

    def _classes(self, mask: StoredMask, values: NDArray[Any], path: Path) -> list[str | None]:
        """The class of each distinct value of a mask, given as a row of one or three channels."""
        is_grey = mask.values.ndim == 2 and mask.palette is None
        shown = values if mask.palette is None else mask.palette[values[:, 0]]
        colours = [tuple(colour) for colour in np.broadcast_to(shown, (len(shown), 3)).tolist()]
        could_be_ids = bool(self.by_id) and bool((values == values[:, :1]).all())
        telling = [colour for colour in colours if colour != BLACK] or colours
        has_known_colour = any(colour in self.by_colour for colour in telling)
        if could_be_ids and ((is_grey and self.ids_are_stated) or not has_known_colour):
            is_blank = mask.values.ndim == 3 and colours == [BLACK]
            require(
                not (is_blank and self.by_colour and self.by_id.get(0)),
                f"{path} is all black, which could be the id 0 or void. Give the colour [0, 0, 0] "
                f"a class in {self.origin}, or the name void.",
            )
            white_is_one = mask.is_bilevel and IGNORE not in self.by_id
            return self._by_ids((values[:, 0] // (IGNORE if white_is_one else 1)).tolist(), path)
        require(
            bool(self.by_colour),
            f"{path} is a colour image, but {self.origin} gives no class a color. Add them.",
        )
        return self._by_colours(colours, path)

    def _by_ids(self, ids: list[int], path: Path) -> list[str | None]:
        if strangers := [value for value in ids if value not in self.by_id]:
            raise UserError(
                f"{path} holds the ids {abridge(strangers)}, which {self.origin} does not have. "
                "Correct the mask, or add each id there, to a class or with the name void."
            )
        return [self.by_id[value] for value in ids]

    def _by_colours(self, colours: list[Colour], path: Path) -> list[str | None]:
        strangers = [colour for colour in colours if len(self.by_colour.get(colour, ())) != 1]
        if strangers := sorted(strangers, key=lambda colour: colour not in self.by_colour):
            meanings = " and ".join(map(str, self.by_colour.get(strangers[0], ["no class"])))
            raise UserError(
                f"{path} holds the colour {abridge(strangers, 1)}, which {self.origin} gives to "
                f"{meanings}. Give each class one exact colour, or give this one the name void."
            )
        return [self.by_colour[colour][0] for colour in colours]

    def _add(self, name: str | None, ids: list[int], colours: list[Colour]) -> None:
        name = composed(" ".join(name.split())) if name else None
        name = None if name and name.lower() in _VOID_NAMES else name
        self.names += [] if name in self.names else [name]
        for value in ids:
            first = self.by_id.setdefault(value, name)
            require(first == name, f"{self.origin} gives the id {value} to {first} and to {name}.")
        for colour in colours:
            self.by_colour[colour] = list(dict.fromkeys([*self.by_colour.get(colour, []), name]))


def _id(value: Any, where: str) -> int:
    require(
        str(value).isdecimal() and int(value) <= _LARGEST_ID,
        f"{where} has the id {value}. Give a whole number from 0 to {_LARGEST_ID}.",
    )
    return int(value)


def _colour(value: Any, where: str) -> Colour:
    if isinstance(value, str) and re.fullmatch("#?[0-9a-fA-F]{6}", value):
        return ImageColor.getrgb(f"#{value.removeprefix('#')}")
    channels = re.fullmatch(r"\W*(\d+)[, ]+(\d+)[, ]+(\d+)\W*", str(value))
    if not channels or "-" in str(value) or max(map(int, channels.groups())) > 255:
        raise UserError(
            f'{where} has the color {value}. Write it as [128, 64, 128], or as "#804080" in quotes.'
        )
    return tuple(map(int, channels.groups()))
