"""Reading the labels that come back. Nothing here writes among the user's files."""

import hashlib
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePosixPath

import numpy as np
from numpy.typing import NDArray

from ...core.digests import digest_of
from ...core.errors import UserError, abridge, require, suggest
from ...core.labels import IGNORE, LabelSpace
from ...core.text import read_lines
from ..formats.files import images_within, read_image, write_png
from .labelmap import BACKGROUND, LABELMAP, read_labelmap
from .request import IMAGES, NO_LABEL

_NOT_CLASS_MASKS = {IMAGES, "SegmentationObject"}
_CLASS_LIST = "synsets.txt"
_composed = partial(unicodedata.normalize, "NFC")


@dataclass
class Answers:
    labels: dict[str, str] = field(default_factory=dict)
    """By stem: a class name, or the path of a cached mask that holds the classes' indices."""
    faults: list[str] = field(default_factory=list)
    untouched: list[str] = field(default_factory=list)
    """The masks that are still the model's prediction."""


def read_answers(
    folder: Path, request: Path, images: Mapping[str, Path], labels: LabelSpace, cache: Path
) -> Answers:
    """What `folder` says of these images, which were written to `request` under these stems."""
    answers = Answers()
    if labels.task == "segmentation":
        found = _masks(folder, request, images, labels, cache, answers)
    else:
        found = _classes(folder, images, labels, answers)
    origins: dict[str, dict[str, Path]] = defaultdict(dict)
    for stem, label, origin in found:
        origins[stem][label] = origin
    for stem, by_label in origins.items():
        if len(by_label) > 1:
            files = abridge(dict.fromkeys(by_label.values()))
            answers.faults.append(f"{stem} has several labels, in {files}. Keep one.")
        answers.labels[stem] = next(iter(by_label))
    return answers


def _masks(
    folder: Path,
    request: Path,
    images: Mapping[str, Path],
    labels: LabelSpace,
    cache: Path,
    answers: Answers,
) -> Iterator[tuple[str, str, Path]]:
    for path in images_within(folder):
        within = path.relative_to(folder)
        if path.stem not in images or _NOT_CLASS_MASKS & set(within.parts):
            continue
        beside = [folder / parent / LABELMAP for parent in within.parents]
        labelmap = next(filter(Path.exists, beside), request / LABELMAP)
        try:
            mask = _class_indices(path, labelmap, images[path.stem], labels)
        except UserError as fault:
            answers.faults.append(str(fault))
            continue
        if (mask == IGNORE).all():  # CVAT exports such a mask for a frame that is yet to be done
            continue
        draft = request / "SegmentationClass" / f"{path.stem}.png"
        if draft.exists() and read_image(draft).equal(read_image(path)):
            answers.untouched.append(path.name)
        cached = cache / f"{digest_of([mask.shape, hashlib.sha256(mask.data).hexdigest()])}.png"
        if not cached.exists():
            write_png(cached, mask)
        yield path.stem, str(cached), path


def _class_indices(
    path: Path, labelmap: Path, image: Path, labels: LabelSpace
) -> NDArray[np.uint8]:
    red, green, blue = read_image(path).numpy().astype(np.int32)
    height, width = read_image(image).shape[1:]
    require(
        red.shape == (height, width),
        f"{path} is {red.shape[1]}x{red.shape[0]}, but its image is {width}x{height}. Label it at "
        "the image's size.",
    )
    codes = red << 16 | green << 8 | blue
    meanings = read_labelmap(labelmap)
    indices = {BACKGROUND: IGNORE} | {_composed(n): index for index, n in enumerate(labels.names)}
    table = np.zeros(1 << 24, np.uint8)
    for code in np.unique(codes).tolist():
        colour = tuple(code.to_bytes(3))
        names = sorted(meanings.get(colour, ()))
        require(
            len(names) == 1,
            f"{path} holds the colour {colour}, which {labelmap} gives to "
            f"{' and '.join(names) or 'no class'}. Give each class one exact colour, in a PNG.",
        )
        name = _composed(names[0])
        if name not in indices:
            raise UserError(f"{path} holds the unknown class {name!r}. {suggest(name, indices)}")
        table[code] = indices[name]
    return table[codes]


def _classes(
    folder: Path, images: Mapping[str, Path], labels: LabelSpace, answers: Answers
) -> Iterator[tuple[str, str, Path]]:
    known = {_composed(name): name for name in labels.names}
    for stem, name, origin in [*_listed(folder), *_sorted_into_folders(folder, known)]:
        if stem not in images or name == NO_LABEL:
            continue
        if _composed(name) in known:
            yield stem, known[_composed(name)], origin
        else:
            remedy = suggest(name, labels.names)
            answers.faults.append(f"{origin} gives {stem} the unknown class {name!r}. {remedy}")


def _listed(folder: Path) -> Iterator[tuple[str, str, Path]]:
    """An export without images: lines of a file and its classes' places in `synsets.txt`."""
    for class_list in sorted(folder.rglob(_CLASS_LIST)):
        names = read_lines(class_list)
        for path in sorted(set(class_list.parent.glob("[!.]*.txt")) - {class_list}):
            for line in read_lines(path):
                entry = re.fullmatch(r"(.+\.\w+)((?:\s+\d+)*)", line.replace('"', ""))
                if not entry or any(int(place) >= len(names) for place in entry[2].split()):
                    raise UserError(
                        f"{path} has the line {line!r}. Give a file's name and then its class's "
                        f"place in {_CLASS_LIST}, from 0."
                    )
                for place in entry[2].split():
                    yield PurePosixPath(entry[1]).stem, names[int(place)], path


def _sorted_into_folders(folder: Path, known: Mapping[str, str]) -> Iterator[tuple[str, str, Path]]:
    """The outermost folder is the class. CVAT keeps the predicted one inside it."""
    paths = [path.relative_to(folder) for path in images_within(folder)]
    outermost = {_composed(path.parts[0]) for path in paths}
    is_unpacked_zip = len(outermost) == 1 and not outermost & {*known, NO_LABEL}
    for path in paths:
        folders = path.parts[:-1]
        if folders:
            yield path.stem, folders[is_unpacked_zip and len(folders) > 1], folder / path
