"""Negatives from COCO (Lin et al.), or from any instance masks in its format."""

import json
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from pycocotools import mask as coco_masks

from ...core.errors import UserError, require
from .sources import Mask, Photo, Source, Thing, resized
from .street_classes import COCO_STREET


class _Entry(NamedTuple):
    size: tuple[int, int]
    shapes: list[tuple[str, Any]]
    """Each object's class and its `segmentation`."""


class COCO(Source):
    """A folder of images, and a JSON file of their instance masks.

    Args:
        images: That folder, inside the root. In the download it is `train2017`.
        annotations: That file. In the download it is `annotations/instances_train2017.json`.
    """

    has_outlines, street = True, COCO_STREET

    def __init__(
        self, images: str = "images", annotations: str = "instances.json", **settings: Any
    ) -> None:
        super().__init__(**settings)
        self.images, self.annotations = images, annotations

    def photos(self, folder: Path) -> list[Photo]:
        path, shapes = folder / self.annotations, defaultdict(list)
        try:
            content = json.loads(path.read_bytes())
            names = {kind["id"]: str(kind["name"]).strip() for kind in content["categories"]}
            for item in content["annotations"]:
                shapes[item["image_id"]].append((names[item["category_id"]], item["segmentation"]))
            entries = {
                image["file_name"]: _Entry((image["height"], image["width"]), shapes[image["id"]])
                for image in content["images"]
                if image["id"] in shapes
            }
        except (OSError, ValueError, LookupError, TypeError) as error:
            raise UserError(
                f"Cannot read {path} as COCO instance masks: {error!r}. Check `annotations`."
            ) from error
        return [Photo(name, folder / self.images / name, path, e) for name, e in entries.items()]

    def class_names(self, photo: Photo) -> Iterable[str]:
        return [name for name, _ in photo.entry.shapes]

    def things(self, photo: Photo, height: int, width: int) -> list[Thing]:
        (rows, columns), shapes = photo.entry
        try:
            masks = [(name, _rasterise(shape, rows, columns)) for name, shape in shapes]
        except Exception as error:  # pycocotools raises plain ones
            raise UserError(f"Cannot read the masks of {photo.image}: {error}.") from error
        require(
            abs(rows * width - columns * height) <= max(rows, columns, height, width),
            f"{photo.image} is {width}x{height}, but its masks are for {columns}x{rows}.",
        )
        return [Thing(name, resized(mask, (height, width))) for name, mask in masks]


def _rasterise(shape: Any, height: int, width: int) -> Mask:
    """COCO has polygons, run lengths as numbers, and run lengths packed into text."""
    if isinstance(shape, list):
        polygons = [polygon for polygon in shape if len(polygon) >= 6]
        if not polygons:
            return np.zeros((height, width), bool)
        shape = coco_masks.merge(coco_masks.frPyObjects(polygons, height, width))
    elif isinstance(shape["counts"], list):
        shape = coco_masks.frPyObjects(shape, *shape["size"])
    return coco_masks.decode(shape).view(bool)
