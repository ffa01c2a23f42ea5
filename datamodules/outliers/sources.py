"""Readers for photos of things that are not in the street."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, NamedTuple
from xml.etree import ElementTree

import cv2
import numpy as np
import torch
from numpy.typing import NDArray

from ...core.errors import UserError, require
from ...core.resizing import resize_mask
from ..formats.base import locate_folder
from ..formats.files import read_ids
from ..formats.listing import images_by_stem, images_within
from ..formats.voc import VOC_CLASSES
from .street_classes import IMAGENET_STREET, VOC_STREET

Mask = NDArray[np.bool_]


class Thing(NamedTuple):
    """An object in a photo: the name of its class, and its `(H, W)` outline or box."""

    name: str
    mask: Mask


def resized(mask: Mask, size: tuple[int, int]) -> Mask:
    if mask.shape == size:
        return mask
    return resize_mask(torch.from_numpy(mask).byte(), size).bool().numpy()


def separate(name: str, mask: Mask) -> list[Thing]:
    """A thing for each connected part of a class's mask."""
    count, parts = cv2.connectedComponents(mask.view(np.uint8))
    return [Thing(name, parts == part) for part in range(1, count)]


@dataclass(frozen=True)
class Photo:
    """An image, the file that says what is in it, and its part of that file if it is shared."""

    name: str
    image: Path
    notes: Path | None = None
    entry: Any = field(default=None, compare=False)


class Source(ABC):
    """A collection of negatives on disk.

    Args:
        root: Its folder, absolute or inside the data root.
        inliers: Classes that are inliers, beside those named like one of the recipe's.
        street_is_known: Its people, vehicles and street furniture are inliers too.
        only: Take these classes and no others.
        limit: Use at most this many photos, drawn by their names. With `null`, all.
    """

    has_outlines: ClassVar[bool] = False
    """Whether a mask follows its object, or is only a box around it."""
    street: ClassVar[tuple[str, ...]] = ()

    def __init__(
        self,
        root: str,
        inliers: list[str] | None = None,
        street_is_known: bool = True,
        only: list[str] | None = None,
        limit: int | None = 20_000,
    ) -> None:
        require(limit is None or limit >= 1, f"limit must be 1 or more, but is {limit}.")
        self.root, self.only, self.limit = root, only, limit
        self.inliers = inliers or []
        self.known = [*self.inliers, *(self.street if street_is_known else ())]

    def locate(self, data_root: Path, cache_dir: Path) -> Path:
        return locate_folder(self.root, data_root)

    @abstractmethod
    def photos(self, folder: Path) -> list[Photo]: ...

    @abstractmethod
    def class_names(self, photo: Photo) -> Iterable[str]:
        """The classes that a photo may show, as far as is known without opening a file."""

    @abstractmethod
    def things(self, photo: Photo, height: int, width: int) -> list[Thing]:
        """What is in a photo, which is of this size. Raises `UserError` if that cannot be read."""


class Photos(Source):
    """Any folder of images. A photo's class is its folder's name, or else its own up to a `_`."""

    street = IMAGENET_STREET

    def photos(self, folder: Path) -> list[Photo]:
        return [Photo(path.relative_to(folder).as_posix(), path) for path in images_within(folder)]

    def class_names(self, photo: Photo) -> Iterable[str]:
        path = Path(photo.name)
        return [path.parent.name or path.stem.partition("_")[0]]

    def things(self, photo: Photo, height: int, width: int) -> list[Thing]:
        return [Thing(name, np.ones((height, width), bool)) for name in self.class_names(photo)]


class ImageNet(Source):
    """`Data/CLS-LOC/train/<wnid>/`, and the XML boxes in `Annotations/CLS-LOC/train/<wnid>/`."""

    street = IMAGENET_STREET

    def photos(self, folder: Path) -> list[Photo]:
        images, notes = (folder / part / "CLS-LOC" / "train" for part in ("Data", "Annotations"))
        # The names inside the XML are unreliable, for the image and for the class alike.
        files = {f"{xml.parent.name}/{xml.stem}": xml for xml in sorted(notes.glob("*/[!.]*.xml"))}
        return [Photo(name, images / f"{name}.JPEG", xml) for name, xml in files.items()]

    def class_names(self, photo: Photo) -> Iterable[str]:
        return [photo.image.parent.name]

    def things(self, photo: Photo, height: int, width: int) -> list[Thing]:
        assert photo.notes is not None
        try:
            notes = ElementTree.parse(photo.notes)
            across = width / float(notes.findtext("size/width", ""))
            down = height / float(notes.findtext("size/height", ""))
            boxes = [
                (_span(box, "y", down), _span(box, "x", across))
                for box in notes.iterfind("object/bndbox")
            ]
        except (ElementTree.ParseError, ValueError, ArithmeticError) as error:
            raise UserError(f"Cannot read the boxes in {photo.notes}: {error}.") from error
        things = [Thing(photo.notes.parent.name, np.zeros((height, width), bool)) for _ in boxes]
        for thing, box in zip(things, boxes, strict=True):
            thing.mask[box] = True
        return things


def _span(box: ElementTree.Element, axis: str, scale: float) -> slice:
    """Coordinates refer to the size in the XML, and may be swapped or lie outside the image."""
    ends = (float(box.findtext(f"{axis}{end}", "")) for end in ("min", "max"))
    return slice(*sorted(max(round(end * scale), 0) for end in ends))


class PascalVOC(Source):
    """`JPEGImages/`, and the palette masks of the same stem in `SegmentationClass/`."""

    has_outlines, street = True, VOC_STREET

    def photos(self, folder: Path) -> list[Photo]:
        masks = images_by_stem(folder / "SegmentationClass")
        return [Photo(name, folder / "JPEGImages" / f"{name}.jpg", m) for name, m in masks.items()]

    def class_names(self, photo: Photo) -> Iterable[str]:
        return VOC_CLASSES

    def things(self, photo: Photo, height: int, width: int) -> list[Thing]:
        assert photo.notes is not None
        ids = read_ids(photo.notes).numpy()
        require(ids.shape == (height, width), f"{photo.image} has another size than its mask.")
        present = ((i, name) for i, name in enumerate(VOC_CLASSES, start=1) if i in ids)
        return [thing for index, name in present for thing in separate(name, ids == index)]
