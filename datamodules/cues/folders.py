"""Cue datasets from plain folders, for `cuebridge cues`."""

import json
import time
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import Any

from ...core.digests import digest_of, file_digest
from ...core.errors import UserError, abridge, require
from ...core.files import write_text
from ...core.progress import track
from ...core.text import read_lines
from ..dataset import Dataset
from ..decoded import DecodedSamples
from ..formats import SPLITS, Folder
from ..formats.files import copy_mask, write_png
from ..formats.listing import images_by_stem
from .redrawing import Redrawer
from .texture import Texture, TexturePool, write_texture_split

_RECORD = "cuebridge.json"
_SECONDS_BETWEEN_RECORDS = 5


class OutputFolder:
    """A folder that belongs to one command line, which can therefore go on in it."""

    def __init__(self, path: Path, source: Path, settings: dict[str, Any]) -> None:
        require(
            not path.resolve().is_relative_to(source.resolve()),
            f"{path} lies within the input {source}. Choose a folder outside it.",
        )
        self.path, self._settings = path, json.loads(json.dumps(settings))
        self.done: dict[str, str] = {}
        """The digest of each input that is finished, by name."""
        if path.is_file() or any(path.glob("[!.]*")):
            self._take_over()
        self.save()

    def save(self) -> None:
        record = {"format": 1, "settings": self._settings, "done": self.done}
        write_text(self.path / _RECORD, json.dumps(record, indent=1))

    def _take_over(self) -> None:
        try:
            record = json.loads((self.path / _RECORD).read_text(encoding="utf-8"))
            earlier, self.done = dict(record["settings"]), dict(record["done"])
        except (OSError, ValueError, LookupError, TypeError) as error:
            raise UserError(f"{self.path} holds other files. Choose a new folder.") from error
        changed = [key for key in self._settings if earlier.get(key) != self._settings[key]]
        require(
            not changed,
            f"{self.path} was made from other input or settings ({', '.join(changed)}). "
            "Choose a new folder, or delete that one.",
        )


def redraw_folder(
    source: Path, destination: Path, redrawer: Redrawer, mask_folders: Sequence[str]
) -> int:
    """Redraw an image, or all in a folder and below it, under the same names. Gives their number.

    Folders that match a pattern of `mask_folders`, and lists of splits, are carried over. An image
    that cannot be read stops no other.
    """
    require(source.exists(), f"There is no file or folder {source}. Check the path.")
    found = {source.stem: source} if source.is_file() else images_by_stem(source, recursive=True)
    masks = {name: top for name in found if (top := _matching_folder(name, mask_folders))}
    require(len(found) > len(masks), f"{source} holds no image. Name a folder that does.")
    settings = redrawer.identity() | {"input": str(source.resolve()), "masks": mask_folders}
    output = OutputFolder(destination, source, settings)
    if masks:
        print(f"Kept as masks (see --masks): {abridge(sorted(set(masks.values())), 10)}")

    def targets(name: str) -> list[Path]:
        return [destination / variant / f"{name}.png" for variant in redrawer.variants]

    for variant in redrawer.variants:
        for listing in filter(Path.is_file, (source / f"{split}.txt" for split in SPLITS)):
            write_text(destination / variant / listing.name, "\n".join(read_lines(listing)) + "\n")
    for name in masks:
        for target in targets(name):
            copy_mask(found[name], target, redrawer.geometry)

    digests = {name: file_digest(path) for name, path in found.items() if name not in masks}
    missing = [
        name
        for name, digest in digests.items()
        if output.done.get(name) != digest or not all(path.exists() for path in targets(name))
    ]
    faults, saved = [], time.monotonic()
    try:
        for name in track(missing, redrawer.title, done=len(digests) - len(missing)):
            try:
                for target, picture in zip(targets(name), redrawer(found[name]), strict=True):
                    write_png(target, picture)
                output.done[name] = digests[name]
            except UserError as fault:
                faults.append(str(fault))
            if time.monotonic() - saved > _SECONDS_BETWEEN_RECORDS:
                output.save()
                saved = time.monotonic()
    finally:
        output.save()
    require(not faults, "\n".join([*faults, "All other images are finished."]))
    return len(digests)


def _matching_folder(name: str, patterns: Sequence[str]) -> str | None:
    folders = reversed(PurePosixPath(name).parents[:-1])
    matches = (f for f in folders if any(fnmatchcase(f.name.lower(), p.lower()) for p in patterns))
    return next(map(str, matches), None)


def recompose_folder(
    dataset: Dataset, destination: Path, texture: Texture, *, classes_are_named: bool
) -> int:
    """Write a texture dataset for each labelled split, or for the folder as one. Gives its size."""
    labelled = {split: dataset.labelled(split) for split in SPLITS}
    is_flat = isinstance(dataset.layout, Folder) and (dataset.folder / "images").is_dir()
    if is_flat and not (labelled["val"] or labelled["test"]):
        labelled = {"": labelled["train"]}
    splits = {
        name: DecodedSamples(dataset, samples) for name, samples in labelled.items() if samples
    }
    require(
        bool(splits), f"{dataset.folder} has no image with a mask. {dataset.layout.expectation}"
    )
    for frames in splits.values():
        frames.fill_cache()
    pools = {
        name: TexturePool(
            frames, texture, destination / f".mosaics{name}", f"{name} textures".strip()
        )
        for name, frames in splits.items()
    }
    inputs = digest_of({name: frames.digests for name, frames in splits.items()})
    OutputFolder(
        destination, dataset.folder, {"cue": "texture", "inputs": inputs, **texture.identity()}
    )
    for name, pool in pools.items():
        texture.warn_of(pool.left_out(absent_too=classes_are_named), name)
        write_texture_split(pool, destination / name)
    return sum(map(len, splits.values())) * texture.per_image
