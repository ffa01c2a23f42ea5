"""Finding image files, and the ones that a list names."""

import os
from collections.abc import Collection, Mapping
from pathlib import Path, PurePosixPath

from ...core.errors import abridge, fault
from ...core.text import composed, read_lines

IMAGE_SUFFIXES = (
    ".avif", ".bmp", ".gif", ".jfif", ".jpeg", ".jpg", ".pbm", ".pgm", ".png", ".pnm", ".ppm",
    ".tif", ".tiff", ".webp",
)  # fmt: skip


def files_within(
    folder: Path, suffixes: Collection[str] = IMAGE_SUFFIXES, *, recursive: bool = True
) -> dict[str, Path]:
    """A folder's files of these kinds in order, by their path within it. It may be missing."""
    files: dict[str, Path] = {}
    entries = os.scandir(folder) if folder.is_dir() else ()
    for entry in sorted((e for e in entries if not e.name.startswith(".")), key=lambda e: e.name):
        path = folder / entry.name
        if not entry.is_dir():
            if path.suffix.lower() in suffixes:
                files[entry.name] = path
        elif recursive and not (entry.is_symlink() and _leads_back(path)):
            inner = files_within(path, suffixes)
            files |= {f"{entry.name}/{name}": file for name, file in inner.items()}
    return files


def images_within(folder: Path) -> list[Path]:
    """The images in a folder and its sub-folders, where stems need not be unique."""
    return list(files_within(folder).values())


def images_by_stem(folder: Path, *, recursive: bool = False) -> dict[str, Path]:
    """A folder's images in order, by their path within it, less the suffix. It may be missing."""
    images: dict[str, Path] = {}
    for name, path in files_within(folder, recursive=recursive).items():
        if name != (shown := name.encode(errors="replace").decode()):
            fault(f"The name of {shown} in {folder} is not UTF-8. Rename it.")
            continue
        first = images.setdefault(composed(name.rpartition(".")[0]), path)
        if first is not path:
            fault(f"{first} and {path.name} share a name. Remove one.")
    return dict(sorted(images.items()))


def unpaired(images: Mapping[str, Path], masks: Mapping[str, Path]) -> list[Path]:
    """The masks whose name no image has."""
    return [mask for name, mask in masks.items() if name not in images]


def subfolders(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("[!.]*") if path.is_dir())


def listed(listing: Path, names: Collection[str]) -> list[str]:
    """Those of `images_by_stem`'s names that a list file gives, one a line.

    A line may have the image's suffix, and more or fewer of its folders.
    """
    by_stem: dict[str, list[str]] = {}
    for name in names:
        by_stem.setdefault(name.rpartition("/")[2], []).append(name)
    found, unclear = set(), []
    for line in read_lines(listing):
        entry = PurePosixPath(composed(line).strip('"').replace("\\", "/"))
        spellings = [entry, entry.with_suffix("")] if entry.name else []
        for spelling in spellings[: 1 + (entry.suffix.lower() in IMAGE_SUFFIXES)]:
            if matches := _meant(str(spelling), by_stem.get(spelling.name, [])):
                break
        else:
            matches = []
        if len(matches) == 1:
            found.update(matches)
        elif not line.startswith("#"):
            unclear.append(repr(line))
    if unclear:
        fault(
            f"{listing} names {abridge(unclear, 20)}, which is no image, or could be several. "
            "List one image a line, with its sub-folder if it has one."
        )
    return sorted(found)


def _meant(entry: str, names: list[str]) -> list[str]:
    ends_of_it = [name for name in names if f"/{entry}".endswith(f"/{name}")]
    return sorted(ends_of_it, key=len)[-1:] or [n for n in names if n.endswith(f"/{entry}")]


def _leads_back(link: Path) -> bool:
    return any(
        parent.resolve().is_relative_to(link.resolve()) for parent in link.absolute().parents
    )
