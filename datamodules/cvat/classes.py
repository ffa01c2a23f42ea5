"""Reading images' classes, from an "ImageNet" export or from folders sorted by hand."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path, PurePosixPath

from ...core.errors import UserError, suggest
from ...core.labels import LabelSpace
from ...core.text import composed, read_lines
from ..formats.listing import images_within
from .found import Found, Label
from .request import NO_LABEL

_CLASS_LIST = "synsets.txt"

Entry = tuple[str, str, Path]
"""An image's stem, the class that it is given, and the file that says so."""


def read_classes(folder: Path, request: Path, stems: Collection[str], labels: LabelSpace) -> Found:
    found, known = Found(), {composed(name): name for name in labels.names}
    for stem, name, origin in [*_listed(folder), *_sorted(folder, request, known)]:
        if stem not in stems or name == NO_LABEL:
            continue
        if composed(name) in known:
            found.add(stem, Label(known[composed(name)], origin))
        else:
            remedy = suggest(name, labels.names)
            found.faults.append(f"{origin} gives {stem} the unknown class {name!r}. {remedy}")
    return found


def _listed(folder: Path) -> Iterator[Entry]:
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


def _sorted(folder: Path, request: Path, known: Collection[str]) -> Iterator[Entry]:
    """The outermost folder is the class, since CVAT keeps the predicted one inside it.

    One folder of another name around everything is an unpacked zip. But if it holds just the
    predictions, it may as well be a misspelt class, and is taken for one.
    """
    paths = [path.relative_to(folder) for path in images_within(folder) if path.parent != folder]
    outermost = {composed(path.parts[0]) for path in paths}
    is_unpacked_zip = (
        len(outermost) == 1
        and not outermost & {*known, NO_LABEL}
        and not all(request.joinpath(*path.parts[1:]).exists() for path in paths)
    )
    for path in paths:
        yield path.stem, path.parts[is_unpacked_zip and len(path.parts) > 2], folder / path
