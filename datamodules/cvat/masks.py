"""Reading colour masks, from a "Segmentation mask" export or from a paint program."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ...core.digests import digest_of, file_digest
from ...core.errors import UserError, require, suggest
from ...core.labels import IGNORE, LabelSpace
from ...core.text import composed
from ..formats.class_table import ClassTable
from ..formats.files import read_ids, read_image, write_png
from ..formats.labelmap import BACKGROUND, LABELMAP
from ..formats.listing import images_within
from .found import Found, Label
from .request import IMAGES

_NOT_CLASS_MASKS = {IMAGES, "SegmentationObject"}


def read_masks(
    folder: Path, request: Path, images: Mapping[str, Path], labels: LabelSpace, cache: Path
) -> Found:
    """The masks of these images, by their stems in `request`, at any depth of `folder`.

    A mask's colours are those of the nearest `labelmap.txt` above it, or else the request's.
    """
    found = Found()
    for path in images_within(folder):
        within = path.relative_to(folder)
        if path.stem not in images or _NOT_CLASS_MASKS & set(within.parts):
            continue
        above = (folder / parent / LABELMAP for parent in within.parents)
        labelmap = next(filter(Path.exists, above), request / LABELMAP)
        try:
            mask = _cached(path, labelmap, images[path.stem], labels, cache)
        except UserError as fault:
            found.faults.append(str(fault))
            continue
        lowest, highest = map(int, read_ids(mask).aminmax())
        if lowest != IGNORE:  # CVAT exports an empty mask for a frame that is yet to be painted
            is_blank = lowest == highest and labels.names[lowest] == BACKGROUND
            found.add(path.stem, Label(file_digest(mask), path, mask, is_blank))
    return found


def _cached(path: Path, labelmap: Path, image: Path, labels: LabelSpace, cache: Path) -> Path:
    read = (path, labelmap, image)
    require(labelmap.exists(), f"There is no {LABELMAP} for {path}. Put one beside it.")
    cached = cache / f"{digest_of([*map(file_digest, read), labels.names])}.png"
    if not cached.exists():
        write_png(cached, _class_indices(*read, labels))
    return cached


def _class_indices(
    path: Path, labelmap: Path, image: Path, labels: LabelSpace
) -> NDArray[np.uint8]:
    table = ClassTable.read(labelmap)
    places = table.decode(path)
    height, width = read_image(image).shape[1:]
    require(
        places.shape == (height, width),
        f"{path} is {places.shape[1]}x{places.shape[0]}, but its image is {width}x{height}. Label "
        "it at the image's size.",
    )
    indices = {BACKGROUND: IGNORE} | {composed(n): index for index, n in enumerate(labels.names)}
    for place in places.unique().tolist():
        if (name := table.names[place]) and name not in indices:
            raise UserError(f"{path} holds the unknown class {name!r}. {suggest(name, indices)}")
    return np.array([indices.get(name or "", IGNORE) for name in table.names], np.uint8)[places]
