"""Cue datasets from plain folders, for `cuebridge cues`."""

import json
import re
import shutil
from pathlib import Path
from typing import Any

from ...core.digests import digest_of, file_digest
from ...core.errors import UserError, require
from ...core.files import atomic_path, write_text
from ...core.progress import track
from ..dataset import SPLITS, Dataset
from ..decoded import DecodedSamples
from ..formats.files import images_by_stem, write_png
from .redrawing import Redrawer
from .texture import Texture, TexturePool, write_texture_split

_RECORD = "cuebridge.json"
_MASK_FOLDER = re.compile(r"masks?|labels?|annotations?|\w*annot|gtFine|gtCoarse", re.IGNORECASE)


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
            f"{self.path} was made with other settings ({', '.join(changed)}). Choose a new "
            "folder, or delete that one.",
        )


def redraw_folder(source: Path, destination: Path, redrawer: Redrawer) -> int:
    """Redraw an image, or all in a folder and below it, under the same names. Gives their number.

    Folders of masks are copied unchanged. An image that cannot be read stops no other.
    """
    require(source.exists(), f"There is no file or folder {source}. Check the path.")
    found = {source.stem: source} if source.is_file() else images_by_stem(source, recursive=True)
    masks = {name for name in found if any(map(_MASK_FOLDER.fullmatch, name.split("/")[:-1]))}
    require(len(found) > len(masks), f"{source} holds no image. Name a folder that does.")
    output = OutputFolder(destination, source, redrawer.identity())

    def targets(name: str) -> list[Path]:
        suffix = found[name].suffix if name in masks else ".png"
        return [destination / variant / f"{name}{suffix}" for variant in redrawer.variants]

    for name in masks:
        for target in targets(name):
            with atomic_path(target) as scratch:
                shutil.copyfile(found[name], scratch)

    digests = {name: file_digest(path) for name, path in found.items() if name not in masks}
    missing = [
        name
        for name, digest in digests.items()
        if output.done.get(name) != digest or not all(path.exists() for path in targets(name))
    ]
    faults = []
    for name in track(missing, redrawer.title, done=len(digests) - len(missing)):
        try:
            for target, picture in zip(targets(name), redrawer(found[name]), strict=True):
                write_png(target, picture)
        except UserError as fault:
            faults.append(str(fault))
        else:
            output.done[name] = digests[name]
            output.save()
    require(not faults, "\n".join([*faults, "All other images are finished."]))
    return len(digests)


def recompose_folder(
    dataset: Dataset, destination: Path, texture: Texture, *, classes_are_named: bool
) -> int:
    """Write a texture dataset for each labelled split, or for the folder as one. Gives its size."""
    is_flat = not classes_are_named and (dataset.folder / "images").is_dir()
    labelled = {split: dataset.labelled(split) for split in ([""] if is_flat else SPLITS)}
    splits = {
        name: DecodedSamples(dataset, samples) for name, samples in labelled.items() if samples
    }
    require(
        bool(splits), f"{dataset.folder} has no image with a mask. {dataset.layout.expectation}"
    )
    for frames in splits.values():
        frames.fill_cache()
    pools = {
        name: TexturePool(frames, texture, destination / ".mosaics", f"{name} textures".strip())
        for name, frames in splits.items()
    }
    inputs = digest_of({name: frames.digests for name, frames in splits.items()})
    OutputFolder(destination, dataset.folder, {"cue": "texture", "inputs": inputs, **vars(texture)})
    for name, pool in pools.items():
        pool.warn_of_missing_classes(absent_too=classes_are_named)
        write_texture_split(pool, destination / name)
    return sum(map(len, splits.values())) * texture.per_image
