"""The usable photos of a source, split for training, validation and testing."""

import json
import math
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from ...core.digests import DigestCache, digest_of
from ...core.errors import UserError, require, suggest
from ...core.files import atomic_path, write_text
from ...core.threads import in_threads
from ..formats.files import read_image
from .sources import Mask, Photo, Source, Thing, resized

_SPLIT_BY_TENTH = ("val", "test", *["train"] * 8)
_MOST_UNREADABLE = 0.2
"""Past this share, the fault is taken to be in the settings or the copy, not in single files."""
_SMALLEST_AREA, _LONGEST = 400, 800


class Scene(NamedTuple):
    """A decoded photo: `(H, W, 3)` bytes, and the masks of the things in it."""

    image: NDArray[np.uint8]
    unknown: list[Mask]
    known: list[Mask]
    """Things of an inlier class."""
    unused: list[Mask]
    """Things that are too small to paste, or not among those asked for."""
    has_outlines: bool


class Negatives:
    """A photo's split follows from its content, so nothing held out is ever trained on.

    Args:
        source: The collection.
        classes: The names of the inlier classes, beside those that the source leaves out.
        data_root: The folder that holds the datasets.
        cache_dir: Where the survey of the photos is kept.
    """

    def __init__(
        self, source: Source, classes: Collection[str], data_root: Path, cache_dir: Path
    ) -> None:
        self.source, self._cache_dir = source, cache_dir
        self.folder = source.locate(data_root, cache_dir)
        self._inliers = {name.casefold() for name in (*source.known, *classes)}
        self._only = {name.casefold() for name in source.only} if source.only else None

    def photos(self, split: str | None) -> list[Photo]:
        """The readable photos of a split, or of all, that show anything of use."""
        return [
            photo
            for photo in self._usable
            if split in (None, _SPLIT_BY_TENTH[int(self._contents[photo.image], 16) % 10])
        ]

    def identify(self, photos: Sequence[Photo]) -> str:
        """A digest of everything that decides what `read` gives for these photos."""
        return digest_of([self._digests[photo] for photo in photos])

    def has_unknown(self, photos: Sequence[Photo]) -> bool:
        return any(self.read(photo).unknown for photo in photos)

    @property
    def unreadable(self) -> list[str]:
        """Why each skipped photo could not be read."""
        return [fault for fault in self._faults if fault]

    def read(self, photo: Photo) -> Scene:
        image, things = self._decode(photo)
        scene = Scene(image, [], [], [], self.source.has_outlines)
        smallest = min(_SMALLEST_AREA, image[..., 0].size // 100)
        for name, mask in things:
            is_wanted = self._only is None or name.casefold() in self._only
            if not is_wanted or np.count_nonzero(mask) <= smallest:
                scene.unused.append(mask)
            else:
                (scene.known if name.casefold() in self._inliers else scene.unknown).append(mask)
        return scene

    def _decode(self, photo: Photo) -> tuple[NDArray[np.uint8], list[Thing]]:
        """A camera's photo would take longer to decode than a batch to train, so it is reduced."""
        reduced = self._cache_dir / "negatives" / f"{self._digests[photo]}.npz"
        if not reduced.exists():
            image = read_image(photo.image).permute(1, 2, 0).numpy()
            height, width, _ = image.shape
            things, scale = self.source.things(photo, height, width), _LONGEST / max(height, width)
            if scale >= 1:
                return image, things
            size = math.ceil(height * scale), math.ceil(width * scale)
            with atomic_path(reduced) as scratch:
                np.savez(
                    scratch,
                    image=cv2.resize(image, size[::-1], interpolation=cv2.INTER_AREA),
                    names=[name for name, _ in things],
                    masks=[resized(mask, size) for _, mask in things],
                )
        with np.load(reduced) as stored:
            return stored["image"], list(
                map(Thing, stored["names"].tolist(), stored["masks"], strict=True)
            )

    @cached_property
    def _listed(self) -> list[Photo]:
        photos = self.source.photos(self.folder)
        layout = (type(self.source).__doc__ or "").partition("\n")[0]
        require(bool(photos), f"{self.folder} has no negatives. The layout is: {layout}")
        names = {name.casefold() for photo in photos for name in self.source.class_names(photo)}
        for name in (*self.source.inliers, *(self.source.only or ())):
            if name.casefold() not in names:
                raise UserError(f"{self.folder} has no class {name!r}. {suggest(name, names)}")
        if (only := self._only) is not None:
            photos = [
                p for p in photos if only & set(map(str.casefold, self.source.class_names(p)))
            ]
        return sorted(photos, key=lambda photo: digest_of(photo.name))[: self.source.limit]

    @cached_property
    def _contents(self) -> dict[Path | None, str]:
        files = {file for photo in self._listed for file in (photo.image, photo.notes) if file}
        present = [file for file in files if file.is_file()]
        return dict(zip(present, DigestCache(self._cache_dir).of(present), strict=True))

    @cached_property
    def _digests(self) -> dict[Photo, str]:
        reading = type(self.source).__name__, sorted(self._inliers), sorted(self._only or ())
        content = self._contents.get
        return {
            photo: digest_of([reading, photo.name, content(photo.image), content(photo.notes)])
            for photo in self._listed
        }

    @cached_property
    def _faults(self) -> list[str | None]:
        """For each photo: `None` if it is sound, why it is unreadable, or "" if it is of no use."""
        record = self._cache_dir / "negatives" / f"{self.identify(self._listed)}.json"
        with suppress(FileNotFoundError, ValueError):
            return json.loads(record.read_text())
        faults = in_threads(self._fault, self._listed)
        write_text(record, json.dumps(faults))
        return faults

    def _fault(self, photo: Photo) -> str | None:
        try:
            scene = self.read(photo)
        except UserError as error:
            return str(error).replace(f"{self.folder}/", "")
        return None if scene.unknown or scene.known else ""

    @cached_property
    def _usable(self) -> list[Photo]:
        if len(self.unreadable) > _MOST_UNREADABLE * len(self._listed):
            raise UserError(
                f"{len(self.unreadable)} of the {len(self._listed)} negatives in {self.folder} are "
                f"unreadable, which is too many to skip. The first: {self.unreadable[0]}"
            )
        surveyed = zip(self._listed, self._faults, strict=True)
        usable = [photo for photo, fault in surveyed if fault is None]
        require(bool(usable), f"No photo in {self.folder} shows a thing to paste. Check its masks.")
        return usable
